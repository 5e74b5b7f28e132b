"""Baidu's LAC models for Chinese: words, parts of speech, names and key words.

>>> from scull.lac import LAC
>>> LAC(mode="seg").run("百度是一家高科技公司")
['百度', '是', '一家', '高科技', '公司']
"""

from .analyzer import LAC
from .fetch import FetchError, fetch_models

__all__ = ["LAC", "FetchError", "fetch_models"]
