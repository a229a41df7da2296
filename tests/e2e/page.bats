#!/usr/bin/env bats
# The web pages, in Chromium with no network.
# shellcheck disable=SC2154 # bats sets $stderr
load common

setup() {
    needs_root
    common_setup
    write_target store/targets/hbm.json hbm 50 30 '"partition": "hbm", "shared": true'
    jq -s '.[0] + {cpu: .[1].host.cpu}' "$FORMATS"/{target-1-priced,profile-1-tuned}.json >store/targets/here.json
    jq '.subject.image = "<script>document.title = \"run\"</script><img src=//x>" | .hotspots[0].symbol = "\"><b id=made>" + "long" * 40 |
        .verdict.reasons += ["</li><iframe src=//x>{{title}}"] | .phases[0].class = "\" onclick=\"x"' "$FORMATS/profile-1-tuned.json" >p.json
    probe report p.json --sweep "$FORMATS/sweep-1.json" --html page.html >/dev/null
}

browse() {
    # Root is what allows a network namespace, and Chromium has no sandbox for root.
    unshare --net chromium --headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run \
        --user-data-dir="$PWD/browser" --allow-file-access-from-files "$@" 2>/dev/null 3>&-
}

# inspect WIDTH [FLAG...]: what the browser makes of page.html lands in $output.
inspect() {
    sed "s/WIDTH/$1/" "$ROOT/tests/e2e/inspect.html" >frame.html
    output=$(browse "${@:2}" --dump-dom "file://$PWD/frame.html" | sed -n 's/.*<pre>\(.*\)<\/pre>.*/\1/p')
}

@test "the page has its parts in order, fits a phone, and keeps names as text" {
    inspect 360
    expect_json '.headings | .[:4] == ["What to do", "Why", "Where the time goes", "Timeline"]' \
        '.headings | contains(["Hot functions", "System calls", "Files and messages", "Targets", "Scaling", "Time against hardware"])' \
        '.width <= 360 and .active == 0 and .fetched == 0' '.title | test("script")' '.dots >= 5' \
        '.background == "rgb(255, 255, 255)"' '.patterns | length == (unique | length)'
    run ! grep -E 'https?:|url\(|@import' page.html
}

@test "it follows a dark theme, and prints" {
    inspect 1000 --blink-settings=preferredColorScheme=0
    expect_json '.background == "rgb(19, 23, 30)"'
    browse --print-to-pdf=page.pdf "file://$PWD/page.html"
    (($(grep -ac '/Type /Page$' page.pdf) <= 4 && $(stat -c %s page.pdf) > 10000))
}

@test "a profile with next to nothing in it still gives a page" {
    echo '{"schema": "easey-probe/profile/1", "id": "x", "verdict": {"class": "unknown"}}' >p.json
    run -0 --separate-stderr probe report p.json --html -
    expect_text "$output" UNKNOWN "</html>"
}
