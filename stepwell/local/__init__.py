"""Stepwell on one machine, with nothing installed beforehand.

stack      the API and workers on top of `servers`: what `stepwell dev` runs
examples   what `stepwell dev --examples` adds to it
servers    a private Postgres and Redis
programs   finds their programs, or has `fetch` download them
processes  starts, watches and stops child processes; `reaper` ends them if we are killed
"""
