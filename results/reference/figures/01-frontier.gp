# gnuplot 01-frontier.gp > 01-frontier.svg
# gnuplot -e pdf=1 01-frontier.gp > 01-frontier.pdf
set encoding utf8
set terminal svg size 480,460 dynamic noenhanced font 'sans-serif,13' background '#ffffff'
if (exists('pdf')) set terminal pdfcairo size 3.43,3.29 noenhanced font 'sans-serif,10' linewidth 0.7 pointscale 0.7
set lmargin at screen 0.19
set rmargin at screen 0.96
set tmargin at screen 0.974
set bmargin at screen 0.461
set border 3 lc '#444444'
set tics nomirror out scale 0.5
set grid lt 1 lc '#e6e6e6'
set errorbars 0.6
set key at screen 0.5, screen 0.315 center top vertical maxrows 7 Left reverse samplen 1.5 spacing 1.05
set xlabel "cost (% of the machine\047s CPU)"
set logscale x
set xrange [0.0831764:12.0226]
unset mxtics
set xtics ("" 0.1)
set xtics add ("0.1" 0.1)
set xtics add ("1" 1)
set xtics add ("10" 10)
x_at(v) = v < 0.1 ? 0.1 : v
set label "worst share error, time or counter (%)" at screen 0.025, graph 0.5 center rotate by 90
set logscale y
set yrange [0.00691831:144.544]
unset mytics
set ytics ("" 0.01)
set ytics add ("0.1" 0.1)
set ytics add ("1" 1)
set ytics add ("10" 10)
set ytics add ("100" 100)
set ytics add ("0" 0.01)
y_at(v) = v < 0.1 ? 0.01 : v
plot \
  '01-frontier.dat' index 0 using (x_at($1)):(y_at($2)) with lines lw 1 dt 2 lc '#000000' title "frontier", \
  '01-frontier.dat' index 1 using (x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with xyerrorbars lc '#0072B2' pt -1 notitle, \
  '01-frontier.dat' index 1 using (x_at($1)):(y_at($2)) with points ps 0.9 lc '#0072B2' pt 7 title "probe (time only)", \
  '01-frontier.dat' index 2 using (x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with xyerrorbars lc '#E69F00' pt -1 notitle, \
  '01-frontier.dat' index 2 using (x_at($1)):(y_at($2)) with points ps 0.9 lc '#E69F00' pt 5 title "sampled:10 (time only)", \
  '01-frontier.dat' index 3 using (x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with xyerrorbars lc '#009E73' pt -1 notitle, \
  '01-frontier.dat' index 3 using (x_at($1)):(y_at($2)) with points ps 0.9 lc '#009E73' pt 9 title "sampled:100 (time only)", \
  '01-frontier.dat' index 4 using (x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with xyerrorbars lc '#D55E00' pt -1 notitle, \
  '01-frontier.dat' index 4 using (x_at($1)):(y_at($2)) with points ps 0.9 lc '#D55E00' pt 11 title "sampled:1000 (time only)", \
  '01-frontier.dat' index 5 using (x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with xyerrorbars lc '#CC79A7' pt -1 notitle, \
  '01-frontier.dat' index 5 using (x_at($1)):(y_at($2)) with points ps 0.9 lc '#CC79A7' pt 13 title "exact", \
  '01-frontier.dat' index 6 using (x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with xyerrorbars lc '#56B4E9' pt -1 notitle, \
  '01-frontier.dat' index 6 using (x_at($1)):(y_at($2)) with points ps 0.9 lc '#56B4E9' pt 15 title "adaptive"
