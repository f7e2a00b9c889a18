#!/usr/bin/env bash
# Ha et al.'s comparison, on Multi30k: whether another language helps En-De more than doubling does.
# common.sh has the usage, and where to get the data.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

corpus en-de --from en --to de
corpus doubled --from en --to de --double
corpus mix-source --from en --to de --mix-source
corpus multi-source --from en,fr --to de
for name in en-de doubled mix-source multi-source; do
    cell $name de universal-rnn universal-rnn
done
compare de {en-de,doubled,mix-source,multi-source}.universal-rnn
finish
