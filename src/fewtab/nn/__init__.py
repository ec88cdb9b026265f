"""What both models are built from: BERT, packing, the vocabulary, the training loop and calibration."""
