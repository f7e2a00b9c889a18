# What the grids share. Each is run as: GRID.sh MULTI30K_DIR WORK_DIR [TRAIN_OPTION...]
#
# MULTI30K_DIR  data/task1 of github.com/multi30k/dataset
# WORK_DIR      holds each cell's model, translations and scores; grids that share it share their cells
# Further arguments go to `mnmt train`; on a CPU give --small.
#
# REGIONS  a region store of Multi30k's photos, with labels. Import the thesis's own features from pysimt's files at
#          zenodo.org/record/4298396, or run extract-regions on the photos: Flickr30k's, and the test sets' from
#          the links in Multi30k's README
# GRID     a store of the same photos from extract-regions --detector grid
# PHOTOS   the photos' folder, if you have only some of them: the other lines then go as text
# VECTORS  fastText vectors for alignment (the thesis: crawl-300d-2M-subword); by default trained on the captions
# METEOR   METEOR 1.5's folder, for its function words and paraphrases
# SEEDS    default "1 2 3"
# JOBS     how many runs go at once; default 1. A GPU has room for about ten small ones, with OMP_NUM_THREADS=1
#
# A stopped grid goes on where it was, and finished cells are skipped. The table goes to stdout as Markdown, and to
# WORK_DIR/GRID.tex, with significance against the baselines.
# shellcheck shell=bash
set -euo pipefail

if (($# < 2)); then
    echo "usage: $0 MULTI30K_DIR WORK_DIR [TRAIN_OPTION...]; see $(dirname "$0")/common.sh" >&2
    exit 2
fi
multi30k=$1 work=$2
shift 2
train_options=("$@")
tests=(test_2016_flickr test_2017_flickr)
grid=$(basename "$0" .sh) seeds=${SEEDS:-1 2 3}
results=() waiting=()
# For the grids on some 7,000 lines.
few_merges=3000 few_lines=(epochs=40 warmup_steps=100 dropout=0.3 validate_every=10 patience=40)
mkdir -p "$work"

# same NAME VALUE: cells trained in another way must not pass for finished ones.
same() {
    [[ -f $work/$1 ]] || printf '%s\n' "$2" >"$work/$1"
    if [[ $(<"$work/$1") != "$2" ]]; then
        echo "$work was begun with other $1 ($(<"$work/$1")); use another WORK_DIR" >&2
        exit 2
    fi
}
same options "${train_options[*]-} PHOTOS=${PHOTOS:+given} VECTORS=${VECTORS:+$(basename "$VECTORS")} METEOR=${METEOR:+given}"
for kind in REGIONS GRID; do
    [[ -z ${!kind:-} ]] || { detector=$(mnmt info "${!kind}" | grep fingerprint) && same $kind "$detector"; }
done

# corpus NAME PREPARE_OPTION...
corpus() {
    local folder=$work/$1
    shift
    [[ -d $folder ]] || mnmt prepare --multi30k "$multi30k" --lowercase -o "$folder" "$@" \
        ${PHOTOS:+--images "$PHOTOS" --allow-missing-photos}
}

# subset NAME KEEP goes on with a part of Multi30k. `KEEP SPLIT` prints 1 or 0 for each of a split's lines.
subset() {
    local part=$work/$1.multi30k split language keep
    if [[ ! -d $part ]]; then
        mkdir -p "$part.partial"/{raw,image_splits}
        for split in train val "${tests[@]}"; do
            keep=$part.partial/$split.keep
            "$2" "$split" <"$multi30k/image_splits/$split.txt" >"$keep"
            grep -q 1 "$keep" || continue
            marked "$keep" <"$multi30k/image_splits/$split.txt" >"$part.partial/image_splits/$split.txt"
            for language in en de fr; do
                gzip -dc "$multi30k/raw/$split.$language.gz" | marked "$keep" |
                    gzip >"$part.partial/raw/$split.$language.gz"
            done
        done
        mv "$part.partial" "$part"
    fi
    multi30k=$part
    [[ -f $part/raw/test_2017_flickr.en.gz ]] || tests=(test_2016_flickr)
}

marked() { awk 'NR == FNR { keep[FNR] = $0; next } keep[FNR]' "$1" -; }

has_photo() {
    local name
    while read -r name; do [[ -f $PHOTOS/$name ]] && echo 1 || echo 0; done
}

# illustrated makes the En-De corpus `illustrated`, of only the lines that have a photo.
illustrated() {
    [[ -z ${PHOTOS:-} ]] || subset illustrated has_photo
    corpus illustrated --from en --to de --merges $few_merges
}

# cell CORPUS LANGUAGE NAME PRESET [KEY=VALUE | --small]... trains, translates and scores one system, once for each seed.
# `after_training RUN NAME STORE`, if a grid defines it, adds steps of its own.
cell() {
    local corpus=$work/$1 language=$2 name=$1.$3 preset=$4 store='' inputs=() settings=() setting seed split photos
    shift 4
    for setting; do [[ $setting == --* ]] && settings+=("$setting") || settings+=(--set "$setting"); done
    case "$preset $*" in
    ga-* | *image=grid*) store=${GRID:?$name needs a grid store} ;;
    ra-* | mnmt-r-* | *w2r*) store=${REGIONS:?$name needs a region store} ;;
    esac
    if [[ $preset == *w2r* && $* != *alignment=none* ]]; then
        [[ -f $corpus.wra ]] || mnmt build-wra --corpus "$corpus" --regions "$store" -o "$corpus.wra" \
            ${VECTORS:+--vectors "$VECTORS"}
        inputs=(--wra "$corpus.wra")
    fi
    for seed in $seeds; do
        local run=$work/$name.$seed steps=''
        for split in "${tests[@]}"; do
            photos=(${store:+--regions "$store" --image-list "$corpus/$split.images"})
            step "$run.$split.txt" mnmt translate --ckpt "$run.pt" --no-checks --from en --to "$language" \
                -i "$multi30k/raw/$split.en.gz" ${photos[@]+"${photos[@]}"}
            measuring "$language" "$split"
            step "$run.$split.json" mnmt score "${measure[@]}" --name "$name" -i "$run.$split.txt"
            results+=("$run.$split.json")
        done
        if declare -F after_training >/dev/null; then after_training "$run" "$name" "$store"; fi
        [[ -n $steps ]] || continue
        local later=$steps steps=''
        step "$run.pt" mnmt train --preset "$preset" --corpus "$corpus" --seed "$seed" ${store:+--regions "$store"} \
            ${inputs[@]+"${inputs[@]}"} ${settings[@]+"${settings[@]}"} ${train_options[@]+"${train_options[@]}"}
        waiting+=("$steps$later")
    done
}

# step FILE COMMAND... adds a command to a run's steps, unless its output is there. Status 255 stops xargs.
step() {
    [[ -f $1 ]] || steps+="$(printf '%q ' "${@:2}" -o "$1") || exit 255; "
}

# run_cells does the runs that are waiting, JOBS at a time.
run_cells() {
    ((${#waiting[@]} == 0)) || printf '%s\0' "${waiting[@]}" | xargs -0 -n 1 -P "${JOBS:-1}" bash -c
    waiting=()
}

# measuring LANGUAGE SPLIT sets the options of score and signif.
measuring() {
    measure=(--ref "$multi30k/raw/$2.$1.gz" --lang "$1" --protocol multi30k --metrics "bleu,meteor" --json
        --test-set "en-$1 ${2//[!0-9]/}" ${METEOR:+--meteor-data "$METEOR"})
}

# compare LANGUAGE BASELINE CELL... tests cells against a baseline. A cell is called CORPUS.NAME.
compare() {
    local language=$1 baseline=$2 split name output runs file
    shift 2
    run_cells
    for split in "${tests[@]}"; do
        runs=() file=$work/$grid.$baseline.$split.signif.json
        for output in "${results[@]}"; do
            name=$(basename "${output%.*."$split".json}")
            [[ $name != "$baseline" ]] || runs+=(--baseline "$name=${output%.json}.txt")
            [[ " $* " != *" $name "* ]] || runs+=(--system "$name=${output%.json}.txt")
        done
        measuring "$language" "$split"
        mnmt signif "${measure[@]}" "${runs[@]}" -o "$file"
        results+=("$file")
    done
}

# finish [TABLE_OPTION...]
finish() {
    run_cells
    mnmt table "${results[@]}" "$@" -o "$work/$grid.tex"
    mnmt table "${results[@]}" "$@"
}
