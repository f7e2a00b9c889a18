"""Models on disk. A checkpoint is one file of tensors and plain data, of one of two kinds."""
