# For a promptfoo old enough to write version 2, which takes one output at a time.
version=$("$1" --version | tail -n 1)
for kind in json csv; do
  "$1" eval -c promptfoo2_recipe.yaml --no-cache --no-table --no-progress-bar \
    -o "out/promptfoo_$version.$kind" || test $? = 100
done
