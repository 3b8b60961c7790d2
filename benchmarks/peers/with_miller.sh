# The jobs in Miller, with its verbs where it has them. It reads no workbooks, and leaves UTF-16 to iconv.
set -euo pipefail

SPLIT=(nest --explode --values --across-fields --nested-fs _ -f Campaign
    then rename Campaign_1,Quarter,Campaign_2,Name,Campaign_3,ID)

split() {
    mlr --csv "${SPLIT[@]}" "$1" >"$2"
}

unnest() {
    mlr --csv nest --evar ';' -f 'Media Buy Key' then nest --evar '|' -f Creative "$1" >"$2"
}

rollup() {
    mlr --csv --ofmt %.2f put '
        if ($Campaign =~ "_([A-Z]{2}) ") { $Market = "\1" }
        $Size = regextract($Placement, "\d+x\d+");
        $Account = sub($Account, "\s+(Ltd|GmbH|Inc\.)$", "");
    ' then stats1 -a sum -f Impressions,Clicks,Cost -g Account,Market,Size \
        then rename -r '^(.*)_sum$,\1' "$1" >"$2"
}

share() {
    mlr --csv put -q '
        keys = splitax(${Media Buy Key}, ";");
        cents = int(round($Cost * 100));
        $Buys = length(keys);
        for (place, key in keys) {
            ${Media Buy Key} = key;
            $Cost = (cents // $Buys + (place <= cents % $Buys ? 1 : 0)) / 100;
            emit mapsum($*, {});
        }
    ' "$1" >"$2"
}

spellings() {
    mlr --csv put '
        $Date = strftime(strptime($Date, "%b %d, %Y"), "%Y-%m-%d");
        $Impressions = gssub(string($Impressions), ",", "");
        $Clicks = $Clicks == "--" ? "" : gssub(string($Clicks), ",", "");
        $CTR = fmtnum(float(ssub($CTR, "%", "")) / 100, "%.4f");
        $Cost = gssub(ssub($Cost, "$", ""), ",", "");
    ' "$1" >"$2"
}

lookup() {
    mlr --csv join --ur -j Campaign -f "$3" then unsparsify -f Owner,Objective \
        then reorder -e -f Owner,Objective then reorder -f Campaign "$1" >"$2"
}

report() {
    local marker
    marker=$(grep -n -m 1 '^Report Fields' "$1" | cut -d : -f 1)
    tail -n "+$((marker + 1))" "$1" | mlr --csv "${SPLIT[@]}" then put '
        $Site = splitax($Placement, "/")[1];
        $Buys = length(splitax(${Media Buy Key}, ";"));
    ' then nest --evar ';' -f 'Media Buy Key' >"$2"
}

folder() {
    mlr --csv "${SPLIT[@]}" "$1"/*.csv >"$2"
}

utf16() {
    iconv -f UTF-16 -t UTF-8 "$1" | mlr --csv --ifs tab "${SPLIT[@]}" >"$2"
}

"$@"
