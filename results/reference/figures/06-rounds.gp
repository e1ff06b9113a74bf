# gnuplot 06-rounds.gp > 06-rounds.svg
# gnuplot -e pdf=1 06-rounds.gp > 06-rounds.pdf
set encoding utf8
set terminal svg size 480,380 dynamic noenhanced font 'sans-serif,13' background '#ffffff'
if (exists('pdf')) set terminal pdfcairo size 3.43,2.71 noenhanced font 'sans-serif,10' linewidth 0.7 pointscale 0.7
set lmargin at screen 0.19
set rmargin at screen 0.96
set tmargin at screen 0.968
set bmargin at screen 0.347
set border 3 lc '#444444'
set tics nomirror out scale 0.5
set grid lt 1 lc '#e6e6e6'
set errorbars 0.6
set key at screen 0.5, screen 0.171 center top vertical maxrows 3 Left reverse samplen 1.5 spacing 1.05
set xlabel "block"
set xrange [-0.04:15.04]
x_at(v) = v
set xtics 2
set label "cost (ns per call)" at screen 0.025, graph 0.5 center rotate by 90
set yrange [0:950.318]
y_at(v) = v
set ytics 200
plot \
  '06-rounds.dat' index 0 using (x_at($1)):(y_at($2)) with linespoints lw 1.5 ps 0.5 lc '#888888' pt 1 title "empty", \
  '06-rounds.dat' index 1 using (x_at($1)):(y_at($2)) with linespoints lw 1.5 ps 0.5 lc '#0072B2' pt 7 title "probe", \
  '06-rounds.dat' index 2 using (x_at($1)):(y_at($2)) with linespoints lw 1.5 ps 0.5 lc '#E69F00' pt 5 title "sampled:10", \
  '06-rounds.dat' index 3 using (x_at($1)):(y_at($2)) with linespoints lw 1.5 ps 0.5 lc '#009E73' pt 9 title "sampled:100", \
  '06-rounds.dat' index 4 using (x_at($1)):(y_at($2)) with linespoints lw 1.5 ps 0.5 lc '#D55E00' pt 11 title "sampled:1000", \
  '06-rounds.dat' index 5 using (x_at($1)):(y_at($2)) with linespoints lw 1.5 ps 0.5 lc '#CC79A7' pt 13 title "exact", \
  '06-rounds.dat' index 6 using (x_at($1)):(y_at($2)) with linespoints lw 1.5 ps 0.5 lc '#56B4E9' pt 15 title "adaptive"
