"""Shards, caches that are shared or merged, and pruning."""

import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from vkgen.caching import pruning
from vkgen.caching.store import Cache, make_key

DAY = 24 * 60 * 60


def compiled(done):
    return int(re.search(r"(\d+) compiled", done.stderr)[1])


def test_shards_merged_by_copying_leave_nothing_to_compile(scale, new_project, tmp_path):
    counts = []
    for number in (1, 2, 3, 4):
        machine = new_project(f"machine{number}")
        shutil.copytree(scale.root, machine.root, dirs_exist_ok=True)
        counts.append(compiled(machine.build("--shard", f"{number}/4")))
        assert not machine.out.exists()
        shutil.copytree(machine.cache, scale.cache, dirs_exist_ok=True)
    assert counts == [3, 2, 2, 2]
    assert compiled(scale.build()) == 0
    scale.build("--check", env={"VKGEN_CACHE_DIR": tmp_path / "empty"})


def test_more_shards_than_variants(scale):
    assert compiled(scale.build("--shard", "20/20")) == 0


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b"])
def test_a_bad_shard(scale, shard):
    assert "K from 1 to N" in scale.build("--shard", shard, status=2).stderr


def test_builds_share_a_cache_while_it_is_emptied(scale):
    scale.build(env={"VKGEN_CACHE_DIR": scale.cache / "own"})
    with ThreadPoolExecutor() as pool:
        builds = [pool.submit(scale.build, "--out", f"out{number}") for number in range(3)]
        while not all(build.done() for build in builds):
            pruning.prune(str(scale.cache), 0)
            time.sleep(0.05)
    for number, build in enumerate(builds):
        build.result()
        assert scale.snapshot(f"out{number}") == scale.snapshot()


def fill(folder, ages, size=4000):
    """Gives the keys of entries that were last used so many days ago."""
    cache, keys = Cache(folder), [make_key(str(number)) for number in range(len(ages))]
    for key, age in zip(keys, ages, strict=True):
        cache.put(key, bytes(size))
        (path,) = (folder / key[:2]).glob(f"{key[2:]}*")
        os.utime(path, (time.time() - age * DAY,) * 2)
    return keys


def test_size_and_pruning_by_last_use(project):
    keys = fill(project.cache, [9, 8, 7, 3, 1])
    assert Cache(project.cache).get(keys[0])
    assert "size    20.0 KiB in 5 files\nbound   2.0 GiB" in project.run("cache").stdout
    assert "removed 4.0 KiB in 1 file; 16.0 KiB" in project.run("cache", "prune", "--max-size", "16k").stderr
    project.run("cache", "prune", "--older-than", "5")
    assert [bool(Cache(project.cache).get(key)) for key in keys] == [True, False, False, True, True]


def test_only_vkgen_s_own_files_are_removed(project, tmp_path):
    fill(project.cache, [1, 2])
    fill(tmp_path / "elsewhere", [1])
    (linked,) = (tmp_path / "elsewhere").iterdir()
    (project.cache / "ff").symlink_to(linked)
    foreign = ["notes.txt", f"ab/{'0' * 62}", "ab/notes.vkgen", f"src/{'0' * 62}.vkgen"]
    project.write({f"../cache/{name}": "x" for name in (*foreign, f"ab/{'0' * 62}.vkgen.{'0' * 12}")})
    assert "in 3 files" in project.run("cache", "clear").stderr
    assert sorted(project.snapshot("../cache")) == sorted(foreign)
    assert list(linked.iterdir())


def test_the_bound_is_kept_only_by_a_run_that_compiles(scale):
    scale.build()
    old = fill(scale.cache, [30] * 100)
    bound = {"VKGEN_CACHE_SIZE": "300K"}
    scale.build(env=bound)
    assert sum(file.size for file in pruning.files(str(scale.cache))) > 400 << 10
    scale.edit("variants/scale.yaml", "x * 2", "x * 3")
    assert compiled(scale.build(env=bound)) == 3
    assert sum(file.size for file in pruning.files(str(scale.cache))) <= 300 << 10
    assert 0 < sum(bool(Cache(scale.cache).get(key)) for key in old) < 100
    assert compiled(scale.build("--out", "again", env=bound)) == 0


def test_a_large_cache_is_judged_by_a_sample(tmp_path, monkeypatch):
    fill(tmp_path, [1] * 3000, size=1)
    monkeypatch.setenv("VKGEN_CACHE_SIZE", "16M")
    pruning.keep_within_bound(str(tmp_path))
    assert len(pruning.files(str(tmp_path))) == 3000
    monkeypatch.setenv("VKGEN_CACHE_SIZE", "8M")
    pruning.keep_within_bound(str(tmp_path))
    assert len(pruning.files(str(tmp_path))) == int(2048 * 0.8)


def test_bad_sizes(project):
    assert "'lots' is not a size" in project.run("cache", "prune", "--max-size", "lots", status=2).stderr
    assert "in VKGEN_CACHE_SIZE: '-1'" in project.run("cache", env={"VKGEN_CACHE_SIZE": "-1"}, status=1).stderr
    assert "0 B in 0 files" in project.run("cache").stdout
