#!/usr/bin/env bash
# Do regions and alignment help? En-De on the lines that have a photo, with small models.
# common.sh has the usage, and where to get the data.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

illustrated
cell illustrated de text small-text "${few_lines[@]}"
cell illustrated de grid small-w2r "${few_lines[@]}" image=grid alignment=none
cell illustrated de regions small-w2r "${few_lines[@]}" alignment=none
for form in soft hard; do
    cell illustrated de w2r-$form small-w2r "${few_lines[@]}" alignment=$form
done
run_cells

# validation FORM prints the sum of its runs' best validation BLEU.
validation() {
    for seed in $seeds; do
        grep -o '"val_bleu": [0-9.]*' "$work/illustrated.w2r-$1.$seed.pt.metrics.jsonl" | sort -k 2 -g | tail -n 1
    done | awk '{ sum += $2 } END { printf "%d", 100 * sum }'
}
better=hard
(($(validation soft) <= $(validation hard))) || better=soft

# The control trains each line with another line's photo.
if [[ ! -d $work/shuffled ]]; then
    rm -rf "$work/shuffled.partial" && cp -R "$work/illustrated" "$work/shuffled.partial"
    for split in train val; do
        "$(dirname "$0")/../wrong-photos.sh" "$work/illustrated/$split.images" >"$work/shuffled.partial/$split.images"
    done
    mv "$work/shuffled.partial" "$work/shuffled"
fi
cell shuffled de w2r-$better small-w2r "${few_lines[@]}" alignment=$better

seeds=${seeds%% *}
for preset in ra-rnn w2r-hard-rnn; do
    cell illustrated de $preset $preset --small epochs=24 dropout=0.3 output_dropout=0.3 validate_every=6 patience=24
done
for setting in direction={r2w,both} fusion={sum,multiply}; do
    cell illustrated de $better-${setting#*=} small-w2r "${few_lines[@]}" alignment=$better "$setting"
done

compare de illustrated.text illustrated.{grid,regions,w2r-soft,w2r-hard,ra-rnn,w2r-hard-rnn} shuffled.w2r-$better
compare de illustrated.w2r-$better illustrated.{regions,$better-{r2w,both,sum,multiply}} shuffled.w2r-$better
finish --intervals
