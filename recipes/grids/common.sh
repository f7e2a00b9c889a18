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
results=()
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

# cell CORPUS LANGUAGE NAME PRESET [KEY=VALUE...] trains, translates and scores one system, once for each seed.
cell() {
    local corpus=$work/$1 language=$2 name=$1.$3 preset=$4 store='' inputs=() settings=() setting seed split
    shift 4
    for setting; do settings+=(--set "$setting"); done
    case $preset in
    ga-*) store=${GRID:?$preset needs a grid store} ;;
    ra-* | mnmt-r-* | w2r-*) store=${REGIONS:?$preset needs a region store} ;;
    esac
    if [[ $preset == w2r-* ]]; then
        [[ -f $corpus.wra ]] || mnmt build-wra --corpus "$corpus" --regions "$store" -o "$corpus.wra" \
            ${VECTORS:+--vectors "$VECTORS"}
        inputs=(--wra "$corpus.wra")
    fi
    for seed in ${SEEDS:-1 2 3}; do
        local run=$work/$name.$seed
        [[ -f $run.pt ]] || mnmt train --preset "$preset" --corpus "$corpus" --seed "$seed" -o "$run.pt" \
            ${store:+--regions "$store"} ${inputs[@]+"${inputs[@]}"} ${settings[@]+"${settings[@]}"} \
            ${train_options[@]+"${train_options[@]}"}
        for split in "${tests[@]}"; do
            [[ -f $run.$split.txt ]] || mnmt translate --ckpt "$run.pt" --from en --to "$language" \
                -i "$multi30k/raw/$split.en.gz" -o "$run.$split.txt" \
                ${store:+--regions "$store" --image-list "$corpus/$split.images"}
            [[ -f $run.$split.json ]] || measure score "$language" "$split" --name "$name" -i "$run.$split.txt" \
                -o "$run.$split.json"
            results+=("$run.$split.json")
        done
    done
}

# measure score|signif LANGUAGE SPLIT OPTION...
measure() {
    mnmt "$1" --ref "$multi30k/raw/$3.$2.gz" --lang "$2" --protocol multi30k --metrics bleu,meteor --json \
        --test-set "en-$2 ${3//[!0-9]/}" ${METEOR:+--meteor-data "$METEOR"} "${@:4}"
}

# compare LANGUAGE BASELINE CELL... tests cells against a baseline. A cell is called CORPUS.NAME.
compare() {
    local language=$1 baseline=$2 split seed name runs file
    shift 2
    for split in "${tests[@]}"; do
        runs=() file=$work/$(basename "$0" .sh).$baseline.$split.signif.json
        for seed in ${SEEDS:-1 2 3}; do
            runs+=(--baseline "$baseline=$work/$baseline.$seed.$split.txt")
            for name; do runs+=(--system "$name=$work/$name.$seed.$split.txt"); done
        done
        measure signif "$language" "$split" "${runs[@]}" -o "$file"
        results+=("$file")
    done
}

finish() {
    mnmt table "${results[@]}" -o "$work/$(basename "$0" .sh).tex"
    mnmt table "${results[@]}"
}
