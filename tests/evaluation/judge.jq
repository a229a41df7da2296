# The arithmetic and the tables of scripts/evaluate.

def mean: add / length;
def is_memory: . >= 0.35;
def fixed($digits):
  if . == null then "-"
  else (. * pow(10; $digits) | round | tostring) as $all
    | ("0" * ($digits + 1 - ($all | length)) + $all) | .[:-$digits] + "." + .[-$digits:]
  end;
def cells($first): [.[0] + " " * ($first - (.[0] | length)), (.[1:][] | " " * (11 - length) + .)] | add;

def label_of($large; $small): [0, 1 - ($large | max) / ($small | max)] | max;

def program_row($name; $large; $small; $short; $full):
  {name: $name, truth: label_of($large; $small), estimate: $short.verdict.memory_share,
   interval: $short.verdict.interval, seconds: $short.run.seconds, full: $full.verdict.memory_share,
   peak_bytes: $short.memory.peak_bytes, load_share: $short.instructions.load_share,
   llc_bytes: $short.host.llc_bytes};

# One program runs all of HPCC's parts, so a part's estimate is cut from its profile's timeline.
def part_row($name; $large; $small; $span):
  [.timeline[] | select(.memory_share) | {memory_share, overlap:
     (([.start_seconds + .seconds, $span[1]] | min) - ([.start_seconds, $span[0]] | max))}
   | select(.overlap > 0)] as $within
  | {name: $name, truth: label_of($large; $small), seconds: ($within | map(.overlap) | add),
     estimate: (if $within == [] then null
                else ($within | map(.memory_share * .overlap) | add) / ($within | map(.overlap) | add) end),
     peak_bytes: .memory.peak_bytes, load_share: .instructions.load_share, llc_bytes: .host.llc_bytes};

def training_rows($csv):
  $csv | split("\n") | map(select(. != "") | split(",")) | .[0] as $header
  | .[1:] | map([$header, .] | transpose | map({(.[0]): .[1]}) | add
    | select(.spread | tonumber <= 0.1)
    | {truth: .["label"], peak_bytes, load_share} | map_values(tonumber));

# A missing estimate counts as 0.
def score:
  map({truth, estimate: (.estimate // 0)})
  | (map(select((.truth | is_memory) != (.estimate | is_memory))) | length) as $wrong
  | def f1($class):
      (2 * (map(select((.truth | is_memory) == $class and (.estimate | is_memory) == $class)) | length))
      | if . + $wrong == 0 then 1 else . / (. + $wrong) end;
  [(map(.truth - .estimate | fabs) | mean), (f1(true) + f1(false)) / 2];

# A rule splits the rows in two, and gives each side the mean label that it has in training.
def by_rule(rule; $training):
  ($training | map(select(rule).truth) | mean) as $high
  | ($training | map(select(rule | not).truth) | mean) as $low
  | map(.estimate = if rule then $high else $low end) | score;

def count(condition): "\(map(select(condition)) | length) of \(length)";

def report($rows; $csv; $model; $forecasts):
  training_rows($csv) as $training
  | def outgrows_cache: .peak_bytes > $rows[0].llc_bytes;
    def mostly_loads: .load_share > 0.5;
    def line($name): [$name] + map(fixed(3)) | cells(24);
  (["program", "measured", "estimate", "full run", "seconds"] | cells(24)),
  ($rows[] | [.name, (.truth, .estimate, .full | fixed(2)), (.seconds | fixed(1))] | cells(24)),
  "",
  "\(" " * 24)  \($training | length) rows, held out     \($rows | length) real programs",
  (["", "mean error", "macro-F1", "mean error", "macro-F1"] | cells(24)),
  ([$model.held_out | .mean_error, .macro_f1] + ($rows | score) | line($model.name)),
  ([($training, $rows) | by_rule(outgrows_cache; $training)[]] | line("resident-size rule")),
  ([($training, $rows) | by_rule(mostly_loads; $training)[]] | line("load-share rule")),
  "",
  "The interval holds the label:             "
    + ($rows | map(select(.interval)) | count(.interval[0] <= .truth and .truth <= .interval[1])),
  "A short run is within 0.1 of a full one:  "
    + ($rows | map(select(.full)) | count((.estimate // 9) - .full | fabs <= 0.1)),
  (($forecasts | length / 2) as $runs | range($runs)
   | $forecasts[.].run.seconds as $took | $forecasts[. + $runs].forecast
   | "LAMMPS took \($took | fixed(1)) s; from its first tenth, the forecast was \(.seconds | fixed(1)) s"
     + " (\(.interval[0] | fixed(1)) to \(.interval[1] | fixed(1))), off by \(100 * (.seconds / $took - 1) | fabs | fixed(1))%");
