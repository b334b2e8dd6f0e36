# Turns the stanzas of `formulas` into definitions for pmLoadDerivedConfig(3), in the syntax of the
# PCP whose version is in the variable pcp_version.  With former=1 it writes the definitions for
# archives of release 1.0.0: a second file, because PCP 6.0 drops a definition that lacks an
# operand, even one under defined(), and takes only one definition for a name.
#
# A plain delta(a) / delta(b) gives wrong numbers in three ways, so each definition is multiplied
# by a guard that is 1 for a sound interval and NaN for any other:
#
#  - libpcp makes 0/0 into 0, so an idle container would show an IPC of 0;
#  - across a counter's restart both deltas are negative, and their ratio looks plausible;
#  - an operand's error ends the evaluation, so the deltas to its right miss that sample and later
#    span a longer time than those to its left.  The guard takes one delta first and the same one
#    last: they differ exactly then.
#
# NaN it is, because PCP 6.0 has no novalue(), and where there is one it leaves the remaining
# instances of a metric in the wrong slots.  0 * (1 / 0) is NaN on every version.

function fail(message) {
    printf "%s:%d: %s\n", FILENAME, FNR, message >"/dev/stderr"
    failed = 1
    exit 1
}

function rest_of_line(    text) {
    text = $0
    sub(/^[a-z]+ +/, "", text)
    return text
}

function operand(function_name, scope, event) {
    return function_name "(papi." scope "." event ")"
}

function guard(scope,    words, n, i, anchor, test) {
    n = split(count, words, " ")
    anchor = per == "second" ? words[1] : per
    test = operand("delta", scope, anchor)
    for (i = 1; i <= n; i += 2)
        if (words[i] != anchor)
            test = test " * (" operand("delta", scope, words[i]) " >= 0)"
    test = test " == " operand("delta", scope, anchor)
    test = test " && " operand("delta", scope, anchor) (per == "second" ? " >= 0" : " > 0")
    return "(1 + 0 * (1 / (" test ")))"
}

function value(scope,    words, n, i, text) {
    n = split(count, words, " ")
    text = ""
    for (i = 1; i <= n; i++)
        text = text (i % 2 ? operand(per == "second" ? "rate" : "delta", scope, words[i]) \
                           : " " words[i] " ")
    if (n > 1)
        text = "(" text ")"
    if (floored) # adding 0 turns -0 into 0
        text = "(" text " * (" text " > 0) + 0)"
    if (per != "second")
        text = text " / " operand("delta", scope, per)
    if (units != "")
        text = "rescale(" text ", \"" units "\")"
    if (log_units != "")
        text = text " * mkconst(1, units=\"" log_units "\")"
    text = (times != "" ? times " * " : "") text
    return log_start != "" ? on_log_axis(text) : text
}

# libpcp has no logarithm, but a sum of x / (x + c) over c a decade apart is one: within a hundredth of
# a decade from the second tick to the fourth.  Beyond those it bends towards 0 and 1,000.
function on_log_axis(x,    k, text) {
    text = ""
    for (k = -0.5; k < 4; k++)
        text = text (text != "" ? " + " : "") \
            sprintf("1 / (1 + %.5f / (%s))", log_start * 10 ^ k, x)
    return "200 * (" text ")"
}

# PCP 7 has clients print an error for each definition that lacks an operand, unless it asks first.
function if_defined(scope, expression,    words, n, i, test) {
    if (pcp_version + 0 < 7)
        return expression
    n = split(count (per == "second" ? "" : " / " per), words, " ")
    test = operand("defined", scope, words[1])
    for (i = 3; i <= n; i += 2)
        test = test " && " operand("defined", scope, words[i])
    return "(" test ") ? (" expression ") : novalue(type=double)"
}

function define(scope,    metric, formula) {
    metric = "papi.derived." scope "." name
    formula = (times != "" ? times " * " : "") (count ~ / / ? "(" count ")" : count)
    printf "\n%s = %s\n", metric, if_defined(scope, guard(scope) " * " value(scope))
    printf "%s(oneline) = %s%s\n", metric, title, SCOPE_TITLE[scope]
    printf "%s(helptext) = '\\\n", metric
    printf "%s per %s since the previous sample, from the counters under papi.%s.\n%s",
        formula, per, scope, about
    printf "There is no value while an operand has none.  It is NaN, which stands in for no\n"
    printf "value, %safter a counter has started again.'\n",
        per == "second" ? "" : "when " per " stood still and "
}

function finish_stanza(    i, halves) {
    if (name == "")
        return
    if (count == "" || per == "" || title == "")
        fail(name " needs count, per and title")
    if (former && was != "") {
        if (split(was, halves, " per ") > 1)
            per = halves[2]
        count = halves[1]
        floored = ""
    }
    for (i = 1; i <= scope_count && !(former && log_start != ""); i++)
        define(scopes[i])
    name = log_start = log_units = count = was = per = times = units = title = about = floored = ""
}

BEGIN {
    SCOPE_TITLE["system"] = ""
    SCOPE_TITLE["percpu"] = ", for each CPU"
    SCOPE_TITLE["uncore"] = ", for each socket and box"
    SCOPE_TITLE["cgroup"] = ", for each cgroup"
    SCOPE_TITLE["proc"] = ", for each attached process"
    SCOPE_TITLE["perprocess"] = ", for each process"
    SCOPE_TITLE["perthread"] = ", for each thread"
    SCOPE_TITLE["percommand"] = ", for each command"
    print "# Derived metrics for pmdapapi(1), generated from config/derived/formulas in its source."
    print "# The first factor of each is a guard: 1 for a sound interval, NaN for any other."
}

/^#/ || NF == 0 { next }

$1 == "metric" {
    finish_stanza()
    name = $2
    sub(/ tasks$/, former ? "" : " perprocess perthread percommand")
    scope_count = NF - 2
    for (field = 3; field <= NF; field++) {
        if (!($field in SCOPE_TITLE))
            fail("unknown scope " $field)
        scopes[field - 2] = $field
    }
    next
}

$1 == "group" || $1 == "unit" { next }
$1 == "count" { count = rest_of_line(); next }
$1 == "was" { was = rest_of_line(); next }
$1 == "per" { per = $2; next }
$1 == "floor" { floored = 1; next }
$1 == "times" { times = $2; next }
$1 == "units" { units = $2; next }
$1 == "log" { log_start = $2; log_units = $3; next }
$1 == "title" { title = rest_of_line(); next }
$1 == "about" { about = about rest_of_line() "\n"; next }
{ fail("unknown keyword " $1) }

END {
    if (failed)
        exit 1
    finish_stanza()
}
