# Runs and times the steps of scripts/test and .ci/run, which source this file.

failed=() step_times=()

# step COMMAND...: runs it, prints its time, and notes a failure. TITLE may name it.
step() {
  local title=${TITLE:-$*} start=$SECONDS took
  printf '\n==== %s\n' "$title"
  TITLE= "$@" || failed+=("$title")
  printf -v took '%3d:%02d  %s' $(((SECONDS - start) / 60)) $(((SECONDS - start) % 60)) "$title"
  step_times+=("$took")
  echo "==== $took"
}

# Lists the steps with their times. It fails if any of them has.
sum_up() {
  printf '\n'
  printf '%s\n' "${step_times[@]}"
  printf '%3d:%02d  in all\n' $((SECONDS / 60)) $((SECONDS % 60))
  ((${#failed[@]} == 0)) || printf 'FAILED: %s\n' "${failed[@]}"
  ((${#failed[@]} == 0))
}
