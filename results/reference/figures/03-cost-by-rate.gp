# gnuplot 03-cost-by-rate.gp > 03-cost-by-rate.svg
# gnuplot -e pdf=1 03-cost-by-rate.gp > 03-cost-by-rate.pdf
set encoding utf8
set terminal svg size 480,340 dynamic noenhanced font 'sans-serif,13' background '#ffffff'
if (exists('pdf')) set terminal pdfcairo size 3.43,2.43 noenhanced font 'sans-serif,10' linewidth 0.7 pointscale 0.7
set lmargin at screen 0.19
set rmargin at screen 0.96
set tmargin at screen 0.965
set bmargin at screen 0.271
set border 3 lc '#444444'
set tics nomirror out scale 0.5
set grid lt 1 lc '#e6e6e6'
set errorbars 0.6
set key at screen 0.5, screen 0.074 center top vertical maxrows 1 Left reverse samplen 1.5 spacing 1.05
set xlabel "sample rate (switches skipped)"
set logscale x
set xrange [0.758578:1318.26]
unset mxtics
set xtics ("" 1)
set xtics add ("10" 10)
set xtics add ("100" 100)
set xtics add ("1k" 1000)
set xtics add ("0" 1)
x_at(v) = v < 10 ? 1 : v
set label "cost (ns per call)" at screen 0.025, graph 0.5 center rotate by 90
set yrange [0:812.747]
y_at(v) = v
set ytics 200
plot \
  '03-cost-by-rate.dat' index 0 using (x_at($1)):(y_at($5)):(y_at($6)) with filledcurves fs transparent solid 0.25 noborder lc '#0072B2' notitle, \
  '03-cost-by-rate.dat' index 0 using (x_at($1)):(y_at($2)) with linespoints lw 1.5 ps 0.5 lc '#0072B2' pt 7 title "sampled:N"
