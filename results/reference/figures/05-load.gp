# gnuplot 05-load.gp > 05-load.svg
# gnuplot -e pdf=1 05-load.gp > 05-load.pdf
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
set xlabel "time (s), rounds end to end"
set xrange [0:6.49156]
x_at(v) = v
set xtics 1
set label "the workload\047s load (CPUs)" at screen 0.025, graph 0.5 center rotate by 90
set logscale y
set yrange [0.758578:1318.26]
unset mytics
set ytics ("" 1)
set ytics add ("1" 1)
set ytics add ("10" 10)
set ytics add ("100" 100)
set ytics add ("1k" 1000)
y_at(v) = v < 1 ? 1 : v
plot \
  '05-load.dat' index 0 using (x_at($1)):(y_at($2)) with lines lw 2 lc '#0072B2' title "probe", \
  '05-load.dat' index 1 using (x_at($1)):(y_at($2)) with lines lw 2 lc '#E69F00' title "sampled:10", \
  '05-load.dat' index 2 using (x_at($1)):(y_at($2)) with lines lw 2 lc '#009E73' title "sampled:100", \
  '05-load.dat' index 3 using (x_at($1)):(y_at($2)) with lines lw 2 lc '#D55E00' title "sampled:1000", \
  '05-load.dat' index 4 using (x_at($1)):(y_at($2)) with lines lw 2 lc '#CC79A7' title "exact", \
  '05-load.dat' index 5 using (x_at($1)):(y_at($2)) with lines lw 2 lc '#56B4E9' title "adaptive", \
  '05-load.dat' index 6 using (x_at($1)):(y_at($2)) with lines lw 1 dt 2 lc '#000000' title "truth"
