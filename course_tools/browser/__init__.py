"""The Python that the site runs in a reader's browser, under Pyodide. It needs NumPy and contourpy.

Each public function takes and returns JSON values.
"""
