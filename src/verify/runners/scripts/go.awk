# Turns the events of `go test -json` back into what it prints without them, and exits as it did.
function field(name) {
    if (!match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\"")) return ""
    return substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5)
}
function unescaped(text,    done, code) {
    while (match(text, /\\(u....|.)/)) {
        code = substr(text, RSTART + 1, RLENGTH - 1)
        done = done substr(text, 1, RSTART - 1) (code in escapes ? escapes[code] : code)
        text = substr(text, RSTART + RLENGTH)
    }
    return done text
}
BEGIN {
    status = 1
    escapes["n"] = "\n"; escapes["t"] = "\t"; escapes["r"] = "\r"; escapes["u001b"] = "\033"
    escapes["u003c"] = "<"; escapes["u003e"] = ">"; escapes["u0026"] = "&"
}
/^exit [0-9]+$/ { status = $2; next }
show == "events" || !/^[{]/ { print; next }
{
    action = field("Action"); package = field("Package"); test = field("Test")
    text = unescaped(field("Output")); key = package SUBSEP test
    if (test == "" && text ~ /^FAIL/) {
        # What a test said before it took the whole package down.
        for (other in held) if (index(other, package SUBSEP) == 1) { printf "%s", held[other]; delete held[other] }
    }
    if (show == "all" || (test == "" && text != "PASS\n")) printf "%s", text
    else if (test == "" || text ~ /^=== /) next
    else if (text ~ /^ *--- FAIL/) held[key] = text held[key]
    else if (text != "") held[key] = held[key] text
    else if (action ~ /^(pass|fail|skip)$/) { if (action == "fail") printf "%s", held[key]; delete held[key] }
    fflush()
}
END { exit status }
