"""Translating with a public pretrained model: Marian, NLLB, M2M-100, T5 or MADLAD-400.

`base` fetches and reads the published model, `tuning` fine-tunes it with transformers, and `stages`
converts it for CTranslate2. `engine` translates with the result, and imports neither torch nor
transformers.
"""
