# shellcheck shell=bash
# Runs the functions stage_NAME of .ci/run and .ci/release. It needs setup.sh.

# choose_stages 'ALL OF THEM' [CHOSEN...] sets `stages`.
choose_stages() {
    local all=$1 stage
    shift
    read -ra stages <<<"${*:-$all}"
    for stage in "${stages[@]}"; do
        [[ " $all " == *" $stage "* ]] || { say "No stage '$stage' (choices: $all)"; exit 2; }
    done
}

# run_stages [AFTER_EACH]. One that fails does not stop the next, so that a run shows all that is
# wrong.
run_stages() {
    local stage began status verdict summary=() failures=0
    for stage in "${stages[@]}"; do
        say "$stage"
        began=$SECONDS
        set +e
        (set -e; "stage_$stage")
        status=$?
        set -e
        "${1:-true}"
        verdict=passed
        ((status == 0)) || verdict=FAILED failures=$((failures + 1))
        summary+=("$(printf '%-9s %s in %4d s' "$stage" "$verdict" $((SECONDS - began)))")
        say "${summary[-1]}"
    done
    printf '%s\n' '' "${summary[@]}" "$(printf '%-19s %4d s' total "$SECONDS")"
    ((failures == 0))
}
