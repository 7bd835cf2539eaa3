"""Word alignment (Koehn 2010, chapter 4).

Start with em.py, the training loop. model1.py and hmm.py are the two models, translation_table.py
estimates t(f|e), and symmetrise.py turns posteriors into links. aligner.py joins them.
"""
