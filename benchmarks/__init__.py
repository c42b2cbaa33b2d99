"""Benchmarks of shadecast beside its peers. Run them with `./dev bench`; `harness` says how to add one."""
