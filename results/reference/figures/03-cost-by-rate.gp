# gnuplot 03-cost-by-rate.gp > 03-cost-by-rate.svg
set encoding utf8
set terminal svg size 480,360 dynamic noenhanced font 'sans-serif,13' background '#ffffff'
set lmargin at screen 0.19
set rmargin at screen 0.96
set tmargin at screen 0.967
set bmargin at screen 0.311
set border 3 lc '#444444'
set tics nomirror out scale 0.5
set grid lt 1 lc '#e6e6e6'
set errorbars 0.6
set key at screen 0.5, screen 0.125 center top vertical maxrows 2 Left reverse samplen 1.5 spacing 1.05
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
set yrange [0:741.728]
y_at(v) = v
set ytics 100
plot \
  '03-cost-by-rate.dat' index 0 using (x_at($1)):(y_at($2)) with lines lw 1 dt 2 lc '#888888' notitle, \
  '03-cost-by-rate.dat' index 1 using (x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with xyerrorbars lc '#0072B2' pt -1 notitle, \
  '03-cost-by-rate.dat' index 1 using (x_at($1)):(y_at($2)) with points ps 0.9 lc '#0072B2' pt 7 title "probe", \
  '03-cost-by-rate.dat' index 2 using (x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with xyerrorbars lc '#E69F00' pt -1 notitle, \
  '03-cost-by-rate.dat' index 2 using (x_at($1)):(y_at($2)) with points ps 0.9 lc '#E69F00' pt 5 title "sampled:10", \
  '03-cost-by-rate.dat' index 3 using (x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with xyerrorbars lc '#009E73' pt -1 notitle, \
  '03-cost-by-rate.dat' index 3 using (x_at($1)):(y_at($2)) with points ps 0.9 lc '#009E73' pt 9 title "sampled:100", \
  '03-cost-by-rate.dat' index 4 using (x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with xyerrorbars lc '#D55E00' pt -1 notitle, \
  '03-cost-by-rate.dat' index 4 using (x_at($1)):(y_at($2)) with points ps 0.9 lc '#D55E00' pt 11 title "sampled:1000"
