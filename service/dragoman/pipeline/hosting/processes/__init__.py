"""Spreads the text layer and the engine over several processes, since one GIL feeds few cores.

Routing, limits, keys and jobs stay in the first process, so they hold for the whole server.
"""
