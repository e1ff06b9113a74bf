#include "report/plot.h"

#include "base/text.h"
#include "report/escape.h"

#include <stdlib.h>
#include <string.h>

#define WIDTH 480
#define PLOT_HEIGHT 320
#define LEGEND_ROW_HEIGHT 20
#define LEGEND_LIMIT 24
#define LABEL_WIDTH 44
#define MOST_DECADES 9
/* On a line with a band. */
#define MOST_MARKERS 12
/* As PDF it is then about one column of a paper wide. */
#define PIXELS_PER_INCH 140.0

struct series *plot_series(struct plot *plot, const char *name, int colour, enum series_style style)
{
    PUSH(plot->pool, plot->series, (struct series){.name = name, .colour = colour, .style = style});
    return &plot->series.items[plot->series.count - 1];
}

static int by_x(const void *left, const void *right)
{
    double first = ((const struct point *)left)->x.value;
    double second = ((const struct point *)right)->x.value;
    return (first > second) - (first < second);
}

void series_sort(struct series *series)
{
    if (series->points.count)
        qsort(series->points.items, series->points.count, sizeof *series->points.items, by_x);
}

static bool plottable(double value)
{
    return fabs(value) < 1e30;
}

bool plot_estimate(struct plot *plot, struct series *series, struct estimate x, struct estimate y)
{
    bool known = plottable(x.value) && plottable(y.value);
    if (known)
        PUSH(plot->pool, series->points, (struct point){x, y});
    return known;
}

bool plot_point(struct plot *plot, struct series *series, double x, double y)
{
    return plot_estimate(plot, series, EXACTLY(x), EXACTLY(y));
}

bool plot_is_empty(const struct plot *plot)
{
    EACH(series, plot->series)
        if (series->points.count && series->style != SERIES_GUIDE)
            return false;
    return true;
}

static double or_value(double bound, double value)
{
    return plottable(bound) ? bound : value;
}

void plot_write_data(FILE *stream, const struct plot *plot)
{
    fputs("# x y x_low x_high y_low y_high; a block for each series\n", stream);
    EACH(series, plot->series) {
        if (!series->points.count)
            continue;
        fputs("# ", stream);
        write_json_text(stream, series->name ? series->name : "guide");
        fputc('\n', stream);
        EACH(point, series->points) {
            struct estimate x = point->x;
            struct estimate y = point->y;
            fprintf(stream, "%.9g %.9g %.9g %.9g %.9g %.9g\n", x.value, y.value,
                    or_value(x.low, x.value), or_value(x.high, x.value), or_value(y.low, y.value),
                    or_value(y.high, y.value));
        }
        fputs("\n\n", stream);
    }
}

struct extent {
    double least;
    double least_positive;
    double most;
};

static struct extent extent_of(const struct plot *plot, char name)
{
    struct extent extent = {INFINITY, INFINITY, -INFINITY};
    EACH(series, plot->series) {
        EACH(point, series->points) {
            struct estimate value = name == 'x' ? point->x : point->y;
            double low = or_value(value.low, value.value);
            double lowest_positive = low > 0 ? fmax(low, value.value / 100) : value.value;
            extent.least = fmin(extent.least, fmin(low, value.value));
            extent.least_positive = lowest_positive > 0
                                        ? fmin(extent.least_positive, lowest_positive)
                                        : extent.least_positive;
            extent.most = fmax(extent.most, fmax(or_value(value.high, value.value), value.value));
        }
    }
    return extent;
}

static void write_tick(FILE *stream, char name, double value)
{
    static const char *const suffixes[] = {"", "k", "M", "G", "T"};
    int thousands = (int)fmax(0, fmin(floor(log10(value) / 3 + 1e-9), 4));
    fprintf(stream, "set %ctics add (\"%g%s\" %g)\n", name, value / pow(1000, thousands),
            suffixes[thousands], value);
}

static void write_logarithmic_axis(FILE *stream, char name, struct extent extent)
{
    int top = extent.most > 0 ? (int)ceil(log10(extent.most) - 1e-9) : 0;
    int bottom =
        (int)fmax(fmin(floor(log10(extent.least_positive) + 1e-9), top - 1), top - MOST_DECADES);
    int step = 1 + (top - bottom) / (name == 'x' ? 6 : 8);
    bottom -= (step - (top - bottom) % step) % step;
    /* Whatever is too small for the axis shares the place of zero. */
    bool has_zero = extent.least < pow(10, bottom) * (1 - 1e-9);
    double floor_value = pow(10, has_zero ? bottom - step : bottom);
    double padding = pow(10, 0.04 * (top - bottom + has_zero));
    fprintf(stream, "set logscale %c\nset %crange [%g:%g]\nunset m%ctics\nset %ctics (\"\" %g)\n",
            name, name, floor_value / padding, pow(10, top) * padding, name, name, floor_value);
    for (int decade = bottom; decade <= top; decade += step)
        write_tick(stream, name, pow(10, decade));
    if (top - bottom == 1) {
        write_tick(stream, name, 2 * pow(10, bottom));
        write_tick(stream, name, 5 * pow(10, bottom));
    }
    if (has_zero)
        fprintf(stream, "set %ctics add (\"%s\" %g)\n", name,
                extent.least_positive < pow(10, bottom) * (1 - 1e-9) ? "≈0" : "0", floor_value);
    fprintf(stream, "%c_at(v) = v < %g ? %g : v\n", name, pow(10, bottom) * (1 - 1e-9),
            floor_value);
}

static void write_linear_axis(FILE *stream, char name, const struct axis *axis,
                              struct extent extent)
{
    double least = axis->whole ? extent.least : fmin(extent.least, 0);
    double span = extent.most > least ? extent.most - least : 1;
    double step = pow(10, floor(log10(span / 3)));
    step *= span / step > 14 ? 5 : 1 + (span / step > 7);
    fprintf(stream, "set %crange [%g:%g]\n%c_at(v) = v\n", name,
            least - (axis->whole ? 0.08 * span : 0), least + 1.08 * span, name);
    fprintf(stream, "set %ctics %g\n", name, axis->whole ? fmax(step, 1) : step);
    EACH(tick, axis->ticks) {
        fprintf(stream, "set %ctics %s(", name, tick == axis->ticks.items ? "" : "add ");
        write_gnuplot_text(stream, tick->label);
        fprintf(stream, " %g)\n", tick->at);
    }
}

static void write_axis(FILE *stream, const struct plot *plot, char name)
{
    const struct axis *axis = name == 'x' ? &plot->x : &plot->y;
    /* Wide tick labels would push gnuplot's own y label off the canvas. */
    fputs(name == 'x' ? "set xlabel " : "set label ", stream);
    write_gnuplot_text(stream, axis->label);
    fputs(name == 'x' ? "\n" : " at screen 0.025, graph 0.5 center rotate by 90\n", stream);
    if (axis->logarithmic)
        write_logarithmic_axis(stream, name, extent_of(plot, name));
    else
        write_linear_axis(stream, name, axis, extent_of(plot, name));
}

/*
 * Okabe and Ito's palette less its yellow, which is safe for colour blindness; then six more, which
 * have open markers and broken lines besides.
 */
static const char *colour_of(int colour)
{
    static const char *const palette[PALETTE_SIZE] = {"#0072B2", "#E69F00", "#009E73", "#D55E00",
                                                      "#CC79A7", "#56B4E9", "#332288", "#999933",
                                                      "#CC1166", "#115522", "#9944EE", "#7A4A1E"};
    if (colour < 0)
        return colour == COLOUR_GREY ? "#888888" : "#000000";
    return palette[(size_t)colour % COUNT_OF(palette)];
}

/* A colour that comes round again gets another marker. */
static int marker_of(int colour)
{
    static const int markers[PALETTE_SIZE] = {7, 5, 9, 11, 13, 15, 6, 4, 8, 10, 12, 14};
    return colour < 0 ? -colour : markers[(colour + colour / PALETTE_SIZE) % PALETTE_SIZE];
}

/* gnuplot lets "&#" and "]]>" through to the SVG as markup; a zero-width space breaks each up. */
static const char *legend_label(struct pool *pool, const char *name)
{
    const char *label = text_shorten(pool, text_printable(pool, name), LABEL_WIDTH);
    for (const char *at; (at = strstr(label, "&#")) || (at = strstr(label, "]]>"));)
        label = pool_printf(pool, "%.*s\u200b%s", (int)(at + 1 - label), label, at + 1);
    return label;
}

/* In a PDF, gnuplot draws a letter that the font lacks as a box that covers the plot. */
static void write_legend_label(FILE *stream, const char *name)
{
    SCOPED_POOL(pool);
    const char *printed = text_shorten(pool, text_for_print(pool, name), LABEL_WIDTH);
    if (!text_equal(printed, legend_label(pool, name))) {
        fputs("exists('pdf') ? ", stream);
        write_gnuplot_text(stream, printed);
        fputs(" : ", stream);
    }
    write_gnuplot_text(stream, legend_label(pool, name));
}

static void write_series(FILE *stream, const struct series *series, const char *name, size_t block,
                         bool in_legend)
{
    static const char *const styles[] = {
        [SERIES_POINTS] = "points ps 0.9", [SERIES_DOTS] = "points ps 0.5",
        [SERIES_LINE] = "lines lw 2",      [SERIES_LINE_POINTS] = "linespoints lw 1.5 ps 0.5",
        [SERIES_BAND] = "lines lw 2",      [SERIES_GUIDE] = "lines lw 1 dt 2",
    };
    const char *colour = colour_of(series->colour);
    bool has_intervals = false;
    EACH(point, series->points)
        has_intervals = has_intervals || plottable(point->x.low) || plottable(point->y.low);
    if (has_intervals && series->style == SERIES_BAND)
        fprintf(stream,
                "  '%s.dat' index %zu using (x_at($1)):(y_at($5)):(y_at($6)) with filledcurves "
                "fs transparent solid 0.25 noborder lc '%s' notitle, \\\n",
                name, block, colour);
    else if (has_intervals)
        fprintf(stream,
                "  '%s.dat' index %zu using "
                "(x_at($1)):(y_at($2)):(x_at($3)):(x_at($4)):(y_at($5)):(y_at($6)) with "
                "xyerrorbars lc '%s' pt -1 notitle, \\\n",
                name, block, colour);

    enum series_style style = series->style;
    if (style == SERIES_BAND && series->points.count <= MOST_MARKERS)
        style = SERIES_LINE_POINTS;
    fprintf(stream, "  '%s.dat' index %zu using (x_at($1)):(y_at($2)) with %s lc '%s'", name, block,
            styles[style], colour);
    if (series->colour % PALETTE_SIZE >= PALETTE_SIZE / 2)
        fputs(" dt 4", stream);
    if (style == SERIES_POINTS || style == SERIES_DOTS || style == SERIES_LINE_POINTS)
        fprintf(stream, " pt %d", marker_of(series->colour));
    fputs(in_legend ? " title " : " notitle", stream);
    if (in_legend)
        write_legend_label(stream, series->name);
}

void plot_write_script(FILE *stream, const struct plot *plot, const char *name)
{
    SCOPED_POOL(pool);
    size_t entries = 0;
    size_t widest = 0;
    EACH(series, plot->series) {
        if (series->name && series->points.count && entries < LEGEND_LIMIT) {
            entries++;
            widest =
                (size_t)fmax((double)widest, (double)text_width(legend_label(pool, series->name)));
        }
    }
    size_t columns = 1 + (widest <= 21) + (widest <= 13);
    size_t legend_height = (entries + columns - 1) / columns * LEGEND_ROW_HEIGHT;
    size_t height = PLOT_HEIGHT + legend_height;
    fprintf(stream,
            "# gnuplot %s.gp > %s.svg\n# gnuplot -e pdf=1 %s.gp > %s.pdf\nset encoding utf8\n",
            name, name, name, name);
    fprintf(stream,
            "set terminal svg size %d,%zu dynamic noenhanced font 'sans-serif,13' background "
            "'#ffffff'\n",
            WIDTH, height);
    fprintf(
        stream,
        "if (exists('pdf')) set terminal pdfcairo size %.2f,%.2f noenhanced font 'sans-serif,10' "
        "linewidth 0.7 pointscale 0.7\n",
        WIDTH / PIXELS_PER_INCH, (double)height / PIXELS_PER_INCH);
    fprintf(stream,
            "set lmargin at screen 0.19\nset rmargin at screen 0.96\nset tmargin at screen "
            "%.3f\nset bmargin at screen %.3f\n",
            1 - 12.0 / (double)height, (double)(legend_height + 72) / (double)height);
    fputs("set border 3 lc '#444444'\nset tics nomirror out scale 0.5\nset grid lt 1 lc "
          "'#e6e6e6'\nset errorbars 0.6\n",
          stream);
    fprintf(stream,
            "set key at screen 0.5, screen %.3f center top vertical maxrows %zu Left reverse "
            "samplen 1.5 spacing 1.05\n",
            (double)(legend_height + 5) / (double)height,
            (entries + columns - 1) / columns + (entries == 0));
    write_axis(stream, plot, 'x');
    write_axis(stream, plot, 'y');

    size_t block = 0;
    size_t named = 0;
    fputs("plot \\\n", stream);
    EACH(series, plot->series) {
        if (!series->points.count)
            continue;
        fputs(block ? ", \\\n" : "", stream);
        write_series(stream, series, name, block++, series->name && named++ < LEGEND_LIMIT);
    }
    fputc('\n', stream);
}
