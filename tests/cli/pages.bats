#!/usr/bin/env bats
# Which pages of metrics are invalid. promtool exits with 1 from one that it cannot parse.
load ../common

# Each line is a page, as printf takes it.
valid_pages() {
    cat <<'PAGES'
m 1\n
\n \t\n  m  { a = "1" , b="" , }  -1.5e3 \t-17\n
m{}1\nn:o_2 NaN\np +Inf\nq -infinity\nr .5\n
m{a="x\\"y\\\\z\\n} 5",b="é"} 1\nm{a="1"} 1\nm{a="1"} 2\n
#\n# a comment \\u\n#HELP m a \\\\ and a \\n\n# TYPE m COUNTER\n# TYPE\n# HELP n\nm 1\n# EOF\n
# TYPE h histogram\nh_bucket{le="+Inf"} 1\nh_sum 2\nh_count 1\n
# TYPE s summary\ns{quantile="0.5"} 1\ns_count 1\n# TYPE s_bucket gauge\n
m 1\nn 1\nm{a="b"} 1\n# HELP m late\n
PAGES
}

# Each is followed by the line to blame, and part of the cause.
invalid_pages() {
    cat <<'PAGES'
m 1\nother{cmdline="login \\u"} 0\n|2: a label's value has a backslash
other{cmdline="sh -c one\ntwo"} 0\n|1: a label's value does not end
other{team_example/owner="a"} 0\n|1: a label's name
m{a:b="1"} 1\n|1: a label's name
m{1a="1"} 1\n|1: a label's name
m{,} 1\n|1: a label's name
m{a=1} 1\n|1: a label's value must be in double quotes
m{a="1" b="2"} 1\n|1: a label's value must be followed
m{a="",a=""} 1\n|1: a label comes twice
m{__name__="n"} 1\n|1: the label __name__
m{a="\xff"} 1\n|1: a label's value is not UTF-8
1m 1\n|1: it begins with no metric name
{a="1"} 1\n|1: it begins with no metric name
\xef\xbb\xbfm 1\n|1: it begins with no metric name
<html>\n|1: it begins with no metric name
m\n|1: the value is no number
m 1,5\n|1: the value is no number
m 0x10\n|1: the value is no number
m 1e999\n|1: the value is no number
m +NaN\n|1: the value is no number
m 1 \n|1: only a timestamp
m 1 1.5\n|1: only a timestamp
m 1 2 3\n|1: only a timestamp
m 1 # {trace="a"} 1\n|1: only a timestamp
m 1\r\n|1: it ends with a carriage return
m 1\nn 2|2: the last line ends with no newline
# TYPE m count\n|1: the TYPE is none
# TYPE m counter\n# TYPE m counter\n|2: a metric's TYPE must come once
m 1\n# TYPE m counter\n|2: a metric's TYPE must come once
# TYPE h histogram\n# TYPE h_sum counter\n|2: a metric's TYPE must come once
# HELP m a\n# HELP m b\n|2: a second HELP
# HELP m C:\\dir\n|1: a backslash in HELP
# HELP m-x a\n|1: HELP or TYPE is followed by no valid
# TYPE h histogram\nh_bucket{le="x"} 1\n|2: "le" is no number
PAGES
}

write_page() {
    # shellcheck disable=SC2059
    printf -- "$1" >page.txt
}

@test "a valid page is read, however it is laid out" {
    while IFS= read -r text; do
        write_page "$text"
        page page.txt
    done < <(valid_pages)
}

@test "an invalid page is refused with its line and the cause" {
    while IFS='|' read -r text cause; do
        write_page "$text"
        run -1 page page.txt
        [[ $output == *"invalid at line $cause"* ]]
    done < <(invalid_pages)
}

@test "promtool cannot parse the same pages" {
    needs promtool
    while IFS='|' read -r text cause; do
        write_page "$text"
        run promtool check metrics <page.txt
        echo "$text: $status"
        if [[ -n $cause ]]; then ((status == 1)); else ((status == 0 || status == 3)); fi
    done < <(valid_pages && invalid_pages)
}
