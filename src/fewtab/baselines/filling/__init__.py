"""The fillers that MuCeF is compared with: two rules, an LSTM, BERT2BERT, TAPAS and T5."""
