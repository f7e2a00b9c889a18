# The small-text preset's shape. A vocabulary for each side gives Eole the same short output layer as ours.
data:
  corpus_1: {path_src: corpus/train.src, path_tgt: corpus/train.tgt}
src_vocab: corpus/vocab.src
tgt_vocab: corpus/vocab.tgt
seed: 1
report_every: 8
model:
  architecture: transformer
  layers: 4
  hidden_size: 128
  heads: 4
  transformer_ff: 256
  add_qkvbias: true
  add_ffnbias: true
  add_final_linear_bias: true
  share_decoder_embeddings: true
  generator_bias: false
  embeddings: {word_vec_size: 128, position_encoding_type: SinusoidalConcat}
training:
  model_path: eole-model
  train_steps: $steps
  batch_type: tokens
  batch_size: 4096
  bucket_size: 9600
  normalization: tokens
  num_workers: $workers
  compute_dtype: $precision
  self_attn_backend: pytorch
  log_attention_entropy: false
  optim: adamw
  learning_rate: 0.001
  param_init_method: xavier_uniform
  max_grad_norm: 5
  dropout: [0.2]
  attention_dropout: [0.0]
  label_smoothing: 0.1
