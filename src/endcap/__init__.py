"""Open store vision on an ordinary CPU.

catalog = endcap.Catalog("packs/")
result = endcap.audit("photos/", catalog)
endcap.write_results(result, "result/", catalog)
"""

import lazy_loader

# The names in __init__.pyi load on first use, so that `endcap --help` does not wait for OpenCV.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
