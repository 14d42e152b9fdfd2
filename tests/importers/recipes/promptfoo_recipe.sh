# Failed tests give exit code 100.
version=$("$1" --version | tail -n 1)
"$1" eval -c promptfoo_recipe.yaml --no-cache --no-table --no-progress-bar \
  -o "out/promptfoo_$version.json" "out/promptfoo_$version.csv" || test $? = 100
