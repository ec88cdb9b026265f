"""FewTPT's program ranker: it scores the programs that a question or statement may mean."""
