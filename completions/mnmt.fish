# fish completion for mnmt. Made by `make manual` from the command definitions. Do not edit.

function __mnmt_at --description 'Whether the line so far names exactly this command'
    set -l known 'mnmt prepare' 'mnmt extract-regions' 'mnmt build-wra' 'mnmt train' 'mnmt translate' 'mnmt score' 'mnmt signif' 'mnmt table' 'mnmt probe' 'mnmt visualize' 'mnmt info' 'mnmt demo' 'mnmt pairwise' 'mnmt pairwise draw' 'mnmt pairwise tally'
    set -l found mnmt
    for word in (commandline -opc)[2..]
        contains -- "$found $word" $known; and set found "$found $word"
    end
    test "$found" = "$argv"
end

function __mnmt_value
    commandline -ct | string replace -r -- '^--[^=]*=' ''
end

function __mnmt_folders
    __fish_complete_directories (__mnmt_value) ''
end

function __mnmt_list
    set -l before (__mnmt_value | string replace -r -- '[^,]*$' '')
    printf '%s\n' "$before"$argv
end

function __mnmt_presets
    printf '%s\t%s\n' ga-rnn 'Thesis chapter 3: rnn with attention over a 7x7 grid (--detector grid)'
    printf '%s\t%s\n' ga-trans 'Thesis chapter 3: trans with attention over a 7x7 grid (--detector grid)'
    printf '%s\t%s\n' mnmt-r-rnn 'Thesis chapter 4: nmt-rnn with attention over regions (36 in the thesis)'
    printf '%s\t%s\n' mnmt-r-trans 'Thesis chapter 4: nmt-trans with attention over regions (36 in the thesis)'
    printf '%s\t%s\n' nmt-rnn 'Thesis chapter 4: a text-only deepGRU'
    printf '%s\t%s\n' nmt-trans 'Thesis chapter 4: a text-only post-norm Transformer'
    printf '%s\t%s\n' ra-rnn 'Thesis chapter 3: rnn with attention over regions (100 in the thesis)'
    printf '%s\t%s\n' ra-trans 'Thesis chapter 3: trans with attention over regions (100 in the thesis)'
    printf '%s\t%s\n' rnn 'Thesis chapter 3: a text-only conditional GRU'
    printf '%s\t%s\n' small-text 'A text-only Transformer, 4+4 layers of width 128, for a CPU'
    printf '%s\t%s\n' small-w2r 'The same with a second cross-attention over regions and hard word-to-region alignment (thesis 4.2.3)'
    printf '%s\t%s\n' trans 'Thesis chapter 3: a text-only pre-norm Transformer'
    printf '%s\t%s\n' universal-rnn 'Ha et al. 2016: a conditional GRU, for a corpus with several languages'
    printf '%s\t%s\n' w2r-hard-rnn 'Thesis chapter 4: mnmt-r-rnn with hard word-to-region alignment'
    printf '%s\t%s\n' w2r-hard-trans 'Thesis chapter 4: mnmt-r-trans with hard word-to-region alignment'
    printf '%s\t%s\n' w2r-soft-rnn 'Thesis chapter 4: mnmt-r-rnn with soft word-to-region alignment'
    printf '%s\t%s\n' w2r-soft-trans 'Thesis chapter 4: mnmt-r-trans with soft word-to-region alignment'
end

function __mnmt_settings
    switch (__mnmt_value)
        case 'body=*'
            printf 'body=%s\n' transformer cgru deepgru
        case 'tying=*'
            printf 'tying=%s\n' all target none
        case 'norm=*'
            printf 'norm=%s\n' pre post
        case 'image=*'
            printf 'image=%s\n' none regions grid
        case 'projection=*'
            printf 'projection=%s\n' normed plain
        case 'alignment=*'
            printf 'alignment=%s\n' none soft hard
        case 'direction=*'
            printf 'direction=%s\n' w2r r2w both
        case 'fusion=*'
            printf 'fusion=%s\n' concat sum multiply
        case 'optimiser=*'
            printf 'optimiser=%s\n' muon adamw adadelta
        case 'schedule=*'
            printf 'schedule=%s\n' linear inverse_sqrt constant
        case 'stop_metric=*'
            printf 'stop_metric=%s\n' bleu meteor
        case '*=*'
        case '*'
            printf '%s=\n' body layers width tying dropout feed_forward heads norm attention_dropout encoder_width decoder_width output_dropout image projection image_dropout alignment direction fusion epochs batch_tokens batch_lines max_length optimiser learning_rate schedule warmup_steps beta2 weight_decay clip_norm label_smoothing r_drop average_decay validate_every stop_metric patience copy_rate photo_dropout hide_words hide_rate
    end
end

complete -c mnmt -f

complete -c mnmt -n '__mnmt_at mnmt' -a prepare -d 'Tokenise and segment parallel text into a corpus folder'
complete -c mnmt -n '__mnmt_at mnmt' -a extract-regions -d 'Detect or import photos\' regions, into a store'
complete -c mnmt -n '__mnmt_at mnmt' -a build-wra -d 'Align source words with regions by fastText cosines'
complete -c mnmt -n '__mnmt_at mnmt' -a train -d 'Train a model'
complete -c mnmt -n '__mnmt_at mnmt' -a translate -d 'Translate captions, a line for a line, with their photos'
complete -c mnmt -n '__mnmt_at mnmt' -a score -d 'Score translations against references'
complete -c mnmt -n '__mnmt_at mnmt' -a signif -d 'Test whether systems differ from a baseline'
complete -c mnmt -n '__mnmt_at mnmt' -a table -d 'Make a table of scores, over seeds, with significance'
complete -c mnmt -n '__mnmt_at mnmt' -a probe -d 'Find out whether a model uses the photo'
complete -c mnmt -n '__mnmt_at mnmt' -a visualize -d 'Draw attention, alignment, t-SNE maps or learning curves'
complete -c mnmt -n '__mnmt_at mnmt' -a info -d 'Describe a checkpoint or a region store'
complete -c mnmt -n '__mnmt_at mnmt' -a demo -d 'Translate sample photos\' captions and draw the result'
complete -c mnmt -n '__mnmt_at mnmt' -a pairwise -d 'Have a person compare two systems, blind'
complete -c mnmt -n '__mnmt_at mnmt' -l version -d 'Print the version.'
complete -c mnmt -n '__mnmt_at mnmt' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt prepare' -s o -l output -x -a '(__mnmt_folders)' -d 'The corpus folder to make.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l from -x -d 'Source language; repeatable.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l to -x -d 'Target language; repeatable.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l multi30k -x -a '(__mnmt_folders)' -d 'Multi30k\'s data/task1 folder.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l source -r -F -d 'Training sentences, one a line; repeatable.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l target -r -F -d 'Their translations.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l image-list -r -F -d 'Their photos\' names; blank for none.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l val-source -r -F -d 'Validation sentences.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l val-target -r -F -d 'Their translations.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l val-image-list -r -F -d 'Their photos\' names.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l images -x -a '(__mnmt_folders)' -d 'Check that the named photos are here.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l allow-missing-photos -d 'Lines whose photo is not in --images get none.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l mix-source -d 'Add the target side as copies of itself.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l monolingual -r -F -d 'Add this target-language text as copies.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l monolingual-lang -x -d 'Its language, where there are several targets.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l monolingual-image-list -r -F -d 'Its photos\' names.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l double -d 'Repeat the training lines, as a control.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l language-codes -l no-language-codes -d 'Give each language its own pieces.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l lowercase -d 'Lower-case the target too, as the papers do.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -l merges -x -d 'Joint BPE merges.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt prepare' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt extract-regions' -s o -l output -x -a '(__mnmt_folders)' -d 'The region store to make or extend.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l images -x -a '(__mnmt_folders)' -d 'The folder of photos.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l image-list -r -F -d 'Only these photos, a name a line; or the names of imported rows.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l import -r -F -d 'Import a .tsv, .npz, .npy or .pth, or a folder of .npz.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l origin -x -d 'A name for what made the imported features.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l detector -x -a 'owlvit detectron2 grid' -d 'The detector.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l detector-config -x -d 'A ResNet, or a detectron2 model-zoo config.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l detector-dir -x -a '(__mnmt_folders)' -d 'Load OWL-ViT from this folder instead of downloading it.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l detector-weights -l weights -r -F -d 'The weights of a grid or detectron2 detector, instead of downloading them.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l max-regions -x -d 'Regions to keep.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l input-size -x -d 'The (shorter) side that the detector sees.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l objects -r -F -d 'Object names, one a line.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l attributes -r -F -d 'Attribute names, one a line.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l shard -x -d 'Do only the Kth of N consecutive blocks.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l precision -x -a 'fastest float32' -d 'The hardware\'s fastest safe arithmetic, or plain float32.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l device -x -a 'cpu cuda' -d 'cpu, cuda or cuda:N.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -l threads -x -d 'CPU threads.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt extract-regions' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt build-wra' -l corpus -x -a '(__mnmt_folders)' -d 'A corpus folder from prepare.'
complete -c mnmt -n '__mnmt_at mnmt build-wra' -l regions -x -a '(__mnmt_folders)' -d 'A region store from extract-regions.'
complete -c mnmt -n '__mnmt_at mnmt build-wra' -s o -l output -r -F -d 'The alignment file to write.'
complete -c mnmt -n '__mnmt_at mnmt build-wra' -l vectors -r -F -d 'fastText .bin or .vec.'
complete -c mnmt -n '__mnmt_at mnmt build-wra' -l unit -x -a 'piece word' -d 'Compare concepts with BPE pieces, or with whole words.'
complete -c mnmt -n '__mnmt_at mnmt build-wra' -l cross-lingual -d 'The vectors cover every source language, not only English.'
complete -c mnmt -n '__mnmt_at mnmt build-wra' -l jsonl -r -F -d 'Also write the matrices as JSON Lines.'
complete -c mnmt -n '__mnmt_at mnmt build-wra' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt build-wra' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt build-wra' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt train' -l corpus -x -a '(__mnmt_folders)' -d 'A corpus folder from prepare.'
complete -c mnmt -n '__mnmt_at mnmt train' -s o -l output -r -F -d 'The checkpoint to write.'
complete -c mnmt -n '__mnmt_at mnmt train' -l regions -x -a '(__mnmt_folders)' -d 'A region store from extract-regions.'
complete -c mnmt -n '__mnmt_at mnmt train' -l wra -r -F -d 'An alignment file from build-wra.'
complete -c mnmt -n '__mnmt_at mnmt train' -l preset -x -a '(__mnmt_presets)' -d 'The settings to start from.'
complete -c mnmt -n '__mnmt_at mnmt train' -l small -d 'Shrink the preset for a CPU, and train it by a quick recipe.'
complete -c mnmt -n '__mnmt_at mnmt train' -l init -r -F -d 'Go on from this model\'s weights, and by default its settings.'
complete -c mnmt -n '__mnmt_at mnmt train' -l config -r -F -d 'TOML settings that override the preset.'
complete -c mnmt -n '__mnmt_at mnmt train' -l set -x -a '(__mnmt_settings)' -d 'Override one setting; repeatable.'
complete -c mnmt -n '__mnmt_at mnmt train' -l seed -x -d 'Seeds the weights, the order and dropout.'
complete -c mnmt -n '__mnmt_at mnmt train' -l metrics -r -F -d 'JSON Lines, an epoch each.'
complete -c mnmt -n '__mnmt_at mnmt train' -l overwrite -d 'Start afresh, replacing another run\'s files.'
complete -c mnmt -n '__mnmt_at mnmt train' -l list-presets -d 'List the presets.'
complete -c mnmt -n '__mnmt_at mnmt train' -l accumulate -x -d 'Compute each batch in N parts and accumulate their gradients, to save memory.'
complete -c mnmt -n '__mnmt_at mnmt train' -l precision -x -a 'fastest float32' -d 'The hardware\'s fastest safe arithmetic, or plain float32.'
complete -c mnmt -n '__mnmt_at mnmt train' -l device -x -a 'cpu cuda' -d 'cpu, cuda or cuda:N.'
complete -c mnmt -n '__mnmt_at mnmt train' -l threads -x -d 'CPU threads.'
complete -c mnmt -n '__mnmt_at mnmt train' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt train' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt train' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt translate' -l ckpt -r -F -d 'The checkpoint; repeat for an ensemble.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l from -x -d 'Source language.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l to -x -d 'Target language.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l images -x -a '(__mnmt_folders)' -d 'The folder of photos.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l image-list -r -F -d 'Each line\'s photo; blank for none.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l image -r -F -d 'One photo for every line.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l image-order -x -a 'name' -d 'Take the photos in the order of their names.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l regions -x -a '(__mnmt_folders)' -d 'Use this region store; detect nothing.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l beam -x -d 'Beam size.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l mask-words -r -F -d 'Hide these source words, one a line.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l trace -r -F -d 'Write what each word attends to, for visualize.'
complete -c mnmt -n '__mnmt_at mnmt translate' -s i -l input -r -F -d 'The captions; - is stdin.'
complete -c mnmt -n '__mnmt_at mnmt translate' -s o -l output -r -F -d 'Where to write; - is stdout.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l detector-dir -x -a '(__mnmt_folders)' -d 'Load OWL-ViT from this folder instead of downloading it.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l detector-weights -l weights -r -F -d 'The weights of a grid or detectron2 detector, instead of downloading them.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l shard -x -d 'Do only the Kth of N consecutive blocks.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l precision -x -a 'fastest float32' -d 'The hardware\'s fastest safe arithmetic, or plain float32.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l device -x -a 'cpu cuda' -d 'cpu, cuda or cuda:N.'
complete -c mnmt -n '__mnmt_at mnmt translate' -l threads -x -d 'CPU threads.'
complete -c mnmt -n '__mnmt_at mnmt translate' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt translate' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt translate' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt score' -l ref -r -F -d 'The references; repeat for several a line.'
complete -c mnmt -n '__mnmt_at mnmt score' -l lang -x -d 'Their language; multi30k and METEOR need it.'
complete -c mnmt -n '__mnmt_at mnmt score' -l metrics -x -a '(__mnmt_list bleu meteor chrf ter)' -d 'Any of bleu, meteor, chrf and ter.'
complete -c mnmt -n '__mnmt_at mnmt score' -l protocol -x -a 'sacrebleu multi30k' -d 'sacreBLEU\'s defaults, or the papers\' lower-cased Moses tokens.'
complete -c mnmt -n '__mnmt_at mnmt score' -l meteor-data -x -a '(__mnmt_folders)' -d 'METEOR 1.5\'s own folder, for its function words and paraphrases.'
complete -c mnmt -n '__mnmt_at mnmt score' -l meteor-own-words -d 'Use the language\'s function words; the official program uses English\'s.'
complete -c mnmt -n '__mnmt_at mnmt score' -l per-sentence -d 'A line of scores for each line in.'
complete -c mnmt -n '__mnmt_at mnmt score' -l name -x -d 'A name for the system, kept with its scores.'
complete -c mnmt -n '__mnmt_at mnmt score' -l test-set -x -d 'A name for the test set, which heads a table\'s column.'
complete -c mnmt -n '__mnmt_at mnmt score' -l json -d 'Write one JSON object.'
complete -c mnmt -n '__mnmt_at mnmt score' -s i -l input -r -F -d 'The translations; - is stdin.'
complete -c mnmt -n '__mnmt_at mnmt score' -s o -l output -r -F -d 'Where to write; - is stdout.'
complete -c mnmt -n '__mnmt_at mnmt score' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt score' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt score' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt signif' -l ref -r -F -d 'The references; repeat for several a line.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l baseline -r -F -d 'The baseline\'s output; repeat for its runs.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l system -r -F -d 'A system\'s output; runs share a NAME.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l lang -x -d 'Their language; multi30k and METEOR need it.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l metrics -x -a '(__mnmt_list bleu meteor chrf ter)' -d 'Any of bleu, meteor, chrf and ter.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l protocol -x -a 'sacrebleu multi30k' -d 'sacreBLEU\'s defaults, or the papers\' lower-cased Moses tokens.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l meteor-data -x -a '(__mnmt_folders)' -d 'METEOR 1.5\'s own folder, for its function words and paraphrases.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l meteor-own-words -d 'Use the language\'s function words; the official program uses English\'s.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l test -x -a 'randomisation bootstrap moses' -d 'moses is the thesis\'s lenient test on joined runs.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l samples -x -d 'Resamples.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l seed -x -d 'Seeds them.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l test-set -x -d 'A name for the test set, which heads a table\'s column.'
complete -c mnmt -n '__mnmt_at mnmt signif' -l json -d 'Write a JSON list of the comparisons.'
complete -c mnmt -n '__mnmt_at mnmt signif' -s o -l output -r -F -d 'Where to write; - is stdout.'
complete -c mnmt -n '__mnmt_at mnmt signif' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt signif' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt signif' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt table' -F
complete -c mnmt -n '__mnmt_at mnmt table' -l format -x -a 'markdown latex csv' -d ''
complete -c mnmt -n '__mnmt_at mnmt table' -l digits -x -d 'Decimal places.'
complete -c mnmt -n '__mnmt_at mnmt table' -l level -x -d 'Mark a gain whose p is below this.'
complete -c mnmt -n '__mnmt_at mnmt table' -s o -l output -r -F -d 'Where to write; - is stdout.'
complete -c mnmt -n '__mnmt_at mnmt table' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt table' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt table' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt probe' -l ckpt -r -F -d 'The checkpoint.'
complete -c mnmt -n '__mnmt_at mnmt probe' -s i -l input -r -F -d 'The captions.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l ref -r -F -d 'Their translations; without, words are only hidden.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l images -x -a '(__mnmt_folders)' -d 'The folder of photos.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l image-list -r -F -d 'Each line\'s photo; blank for none.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l regions -x -a '(__mnmt_folders)' -d 'Use this region store; detect nothing.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l colour-key -r -F -d 'Li et al.\'s answers for hidden colours.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l person-key -r -F -d 'The same for hidden people.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l contrastive -x -a '(__mnmt_folders)' -d 'A folder in CoMMuTE\'s layout.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l from -x -d 'Source language.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l to -x -d 'Target language.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l seed -x -d 'Seeds the shuffles.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l json -d 'Write one JSON object.'
complete -c mnmt -n '__mnmt_at mnmt probe' -s o -l output -r -F -d 'Where to write; - is stdout.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l detector-dir -x -a '(__mnmt_folders)' -d 'Load OWL-ViT from this folder instead of downloading it.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l detector-weights -l weights -r -F -d 'The weights of a grid or detectron2 detector, instead of downloading them.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l precision -x -a 'fastest float32' -d 'The hardware\'s fastest safe arithmetic, or plain float32.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l device -x -a 'cpu cuda' -d 'cpu, cuda or cuda:N.'
complete -c mnmt -n '__mnmt_at mnmt probe' -l threads -x -d 'CPU threads.'
complete -c mnmt -n '__mnmt_at mnmt probe' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt probe' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt probe' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt visualize' -F
complete -c mnmt -n '__mnmt_at mnmt visualize' -s o -l output -r -F -d 'Where to write; - is stdout.'
complete -c mnmt -n '__mnmt_at mnmt visualize' -l kind -x -a 'regions text alignment representations embeddings curves' -d 'What to draw.'
complete -c mnmt -n '__mnmt_at mnmt visualize' -l line -x -d 'Draw only this line; repeatable.'
complete -c mnmt -n '__mnmt_at mnmt visualize' -l word -x -d 'In a figure, draw only this word; repeatable.'
complete -c mnmt -n '__mnmt_at mnmt visualize' -l name -x -d 'A name for each input, in a comparison.'
complete -c mnmt -n '__mnmt_at mnmt visualize' -l photo -x -d 'The photo to draw from a region store.'
complete -c mnmt -n '__mnmt_at mnmt visualize' -l images -x -a '(__mnmt_folders)' -d 'Where the photos are, if not where they were.'
complete -c mnmt -n '__mnmt_at mnmt visualize' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt visualize' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt visualize' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt info' -F
complete -c mnmt -n '__mnmt_at mnmt info' -l json -d 'Write one JSON object.'
complete -c mnmt -n '__mnmt_at mnmt info' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt info' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt info' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt demo' -s o -l output -r -F -d 'The page to write.'
complete -c mnmt -n '__mnmt_at mnmt demo' -l detector-dir -x -a '(__mnmt_folders)' -d 'Load OWL-ViT from this folder instead of downloading it.'
complete -c mnmt -n '__mnmt_at mnmt demo' -l device -x -a 'cpu cuda' -d 'cpu, cuda or cuda:N.'
complete -c mnmt -n '__mnmt_at mnmt demo' -l threads -x -d 'CPU threads.'
complete -c mnmt -n '__mnmt_at mnmt demo' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt demo' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt demo' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt pairwise' -a draw -d 'Draw a blind, shuffled sheet, and write its key to DIR.key'
complete -c mnmt -n '__mnmt_at mnmt pairwise' -a tally -d 'Count a filled sheet\'s verdicts'
complete -c mnmt -n '__mnmt_at mnmt pairwise' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt pairwise draw' -l source -r -F -d 'The captions.'
complete -c mnmt -n '__mnmt_at mnmt pairwise draw' -l system -r -F -d 'A system\'s translations; give two.'
complete -c mnmt -n '__mnmt_at mnmt pairwise draw' -s o -l output -x -a '(__mnmt_folders)' -d 'The folder for the judge.'
complete -c mnmt -n '__mnmt_at mnmt pairwise draw' -l images -x -a '(__mnmt_folders)' -d 'The folder of photos.'
complete -c mnmt -n '__mnmt_at mnmt pairwise draw' -l image-list -r -F -d 'Each line\'s photo; blank for none.'
complete -c mnmt -n '__mnmt_at mnmt pairwise draw' -l lines -x -d 'Lines to draw.'
complete -c mnmt -n '__mnmt_at mnmt pairwise draw' -l seed -x -d 'Seeds the sample and the sides.'
complete -c mnmt -n '__mnmt_at mnmt pairwise draw' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt pairwise draw' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt pairwise draw' -s h -l help -d 'Print the help.'

complete -c mnmt -n '__mnmt_at mnmt pairwise tally' -F
complete -c mnmt -n '__mnmt_at mnmt pairwise tally' -l key -r -F -d 'The key that draw wrote.'
complete -c mnmt -n '__mnmt_at mnmt pairwise tally' -l json -d 'Write one JSON object.'
complete -c mnmt -n '__mnmt_at mnmt pairwise tally' -s o -l output -r -F -d 'Where to write; - is stdout.'
complete -c mnmt -n '__mnmt_at mnmt pairwise tally' -s q -l quiet -d 'Print only errors on stderr.'
complete -c mnmt -n '__mnmt_at mnmt pairwise tally' -s v -l verbose -d 'Say what is done, even without a terminal.'
complete -c mnmt -n '__mnmt_at mnmt pairwise tally' -s h -l help -d 'Print the help.'
