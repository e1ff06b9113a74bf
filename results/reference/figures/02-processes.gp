# gnuplot 02-processes.gp > 02-processes.svg
# gnuplot -e pdf=1 02-processes.gp > 02-processes.pdf
set encoding utf8
set terminal svg size 480,360 dynamic noenhanced font 'sans-serif,13' background '#ffffff'
if (exists('pdf')) set terminal pdfcairo size 3.43,2.57 noenhanced font 'sans-serif,10' linewidth 0.7 pointscale 0.7
set lmargin at screen 0.19
set rmargin at screen 0.96
set tmargin at screen 0.967
set bmargin at screen 0.311
set border 3 lc '#444444'
set tics nomirror out scale 0.5
set grid lt 1 lc '#e6e6e6'
set errorbars 0.6
set key at screen 0.5, screen 0.125 center top vertical maxrows 2 Left reverse samplen 1.5 spacing 1.05
set xlabel "true CPU time (ms)"
set logscale x
set xrange [0.0691831:1445.44]
unset mxtics
set xtics ("" 0.1)
set xtics add ("0.1" 0.1)
set xtics add ("1" 1)
set xtics add ("10" 10)
set xtics add ("100" 100)
set xtics add ("1k" 1000)
x_at(v) = v < 0.1 ? 0.1 : v
set label "attributed, scaled up (ms)" at screen 0.025, graph 0.5 center rotate by 90
set logscale y
set yrange [0.0047863:2.0893e+06]
unset mytics
set ytics ("" 0.01)
set ytics add ("0.1" 0.1)
set ytics add ("1" 1)
set ytics add ("10" 10)
set ytics add ("100" 100)
set ytics add ("1k" 1000)
set ytics add ("10k" 10000)
set ytics add ("100k" 100000)
set ytics add ("1M" 1e+06)
set ytics add ("0" 0.01)
y_at(v) = v < 0.1 ? 0.01 : v
plot \
  '02-processes.dat' index 0 using (x_at($1)):(y_at($2)) with points ps 0.5 lc '#0072B2' pt 7 title "probe", \
  '02-processes.dat' index 1 using (x_at($1)):(y_at($2)) with points ps 0.5 lc '#E69F00' pt 5 title "sampled:10", \
  '02-processes.dat' index 2 using (x_at($1)):(y_at($2)) with points ps 0.5 lc '#009E73' pt 9 title "sampled:100", \
  '02-processes.dat' index 3 using (x_at($1)):(y_at($2)) with points ps 0.5 lc '#D55E00' pt 11 title "sampled:1000", \
  '02-processes.dat' index 4 using (x_at($1)):(y_at($2)) with points ps 0.5 lc '#CC79A7' pt 13 title "exact", \
  '02-processes.dat' index 5 using (x_at($1)):(y_at($2)) with points ps 0.5 lc '#56B4E9' pt 15 title "adaptive", \
  '02-processes.dat' index 6 using (x_at($1)):(y_at($2)) with lines lw 1 dt 2 lc '#000000' notitle
