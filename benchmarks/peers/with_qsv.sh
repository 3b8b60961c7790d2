# The jobs in qsv, as pipelines of its streaming commands. Only the roll-up uses sqlp, which is Polars inside, since
# no other command sums by group. Sharing a cost needs a script in another language, and is left out.
set -euo pipefail

# Usage: extract COLUMN PATTERN NEW_COLUMN [FILE]
extract() {
    qsv apply operations regex_replace "$1" --comparand "$2" --replacement '<NULL>' --new-column "$3" "${@:4}"
}

split_campaign() {
    extract Campaign '_.*' Quarter "$@" | extract Campaign '^[^_]*_|_[^_]*$' Name | extract Campaign '^.*_' ID |
        qsv select '!Campaign'
}

split() {
    split_campaign "$1" >"$2"
}

unnest() {
    qsv explode 'Media Buy Key' ';' "$1" | qsv explode Creative '|' >"$2"
}

rollup() {
    qsv select Account,Campaign,Placement,Impressions,Clicks,Cost "$1" |
        extract Campaign '^[^_]*_| .*' Market | extract Placement '^[^/]*/|/.*' Size |
        qsv apply operations regex_replace Account --comparand '\s+(Ltd|GmbH|Inc\.)$' --replacement '<NULL>' |
        qsv sqlp - --quiet 'SELECT Account, Market, Size, sum(Impressions) AS Impressions, sum(Clicks) AS Clicks,
            round(sum(Cost), 2) AS Cost FROM _t_1 GROUP BY Account, Market, Size' >"$2"
}

spellings() {
    qsv datefmt Date --formatstr %Y-%m-%d "$1" |
        qsv replace --quiet --select Impressions,Clicks,CTR,Cost '[$,]|^--$' '' |
        qsv replace --quiet --select CTR '%' e-2 >"$2"
}

lookup() {
    qsv join --left Campaign "$1" Campaign "$3" | qsv select '!Campaign[1]' >"$2"
}

report() {
    local marker
    marker=$(grep -n -m 1 '^Report Fields' "$1" | cut -d : -f 1)
    tail -n "+$((marker + 1))" "$1" | split_campaign | extract Placement '/.*' Site |
        qsv apply operations regex_replace,len 'Media Buy Key' --comparand '[^;]+;?' --replacement x -c Buys |
        qsv explode 'Media Buy Key' ';' >"$2"
}

folder() {
    qsv cat rows "$1"/*.csv | split_campaign >"$2"
}

utf16() {
    iconv -f UTF-16 -t UTF-8 "$1" | qsv input --delimiter '\t' | split_campaign >"$2"
}

xlsx_in() {
    qsv excel --quiet "$1" | split_campaign >"$2"
}

xlsx_out() {
    split_campaign "$1" | qsv to xlsx --quiet "$2" -
}

"$@"
