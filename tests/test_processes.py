"""Living in someone else's process: threads, forks, memory and exit."""

import concurrent.futures
import importlib.util
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shadecast as sc
from shadecast import sdf
from solids import cube, scene_of

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PRELUDE = f"""
import os, sys
sys.path.append({str(Path(__file__).parent)!r})
import numpy as np, shadecast as sc
from shadecast import sdf
from solids import cube, scene_of

def resident_megabytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

def soup(count):
    corners = np.random.default_rng(0).random((count, 1, 3)) + np.eye(3) / 100
    return sc.Mesh(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))
"""


@pytest.fixture
def run(tmp_path):
    """Runs a script in a new interpreter, which must end well and silently."""

    def run(script):
        (path := tmp_path / "script.py").write_text(PRELUDE + textwrap.dedent(script))
        result = subprocess.run(
            [sys.executable, path], capture_output=True, text=True, timeout=600, cwd=tmp_path
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


def test_a_new_process_loads_a_pickle_of_what_it_has_not_imported(run):
    stored = pickle.dumps(sc.kernel(lambda x: 2 * x))
    script = f"import pickle; print('shadecast._kernel' in sys.modules, pickle.loads({stored!r})(3))"
    assert run(script).split() == ["False", "6.0"]


def test_a_large_image_is_saved_while_the_interpreter_exits(run, tmp_path):
    run("import atexit; atexit.register(sc.image.save, 'last.png', np.full((2100, 2100), 7, np.uint8))")
    assert (sc.image.load(tmp_path / "last.png") == 7).all()


def test_it_runs_beside_the_older_onetbb_that_open3d_loads():
    if importlib.util.find_spec("open3d") is None:
        pytest.skip("needs Open3D, which ./dev bench installs")
    box = "open3d.geometry.TriangleMesh.create_box()"
    script = f"import open3d, shadecast as sc; sc.render(sc.Mesh.convert({box}))"
    assert subprocess.run([sys.executable, "-c", script], timeout=600).returncode == 0


def test_forked_and_spawned_pools_give_the_parents_results(run):
    run("""
        import multiprocessing, warnings
        warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)

        def picture(scene):
            return sc.render(scene, width=96, height=64).color.tobytes()

        def inherited(_):
            return picture(scene), sc.get_threads()

        if __name__ == "__main__":
            scene = scene_of(sdf.folded_fractal(), soup(20_000))
            expected = picture(scene)
            with multiprocessing.get_context("fork").Pool(2) as pool:
                assert pool.map(inherited, range(2)) == [(expected, 1)] * 2
                assert pool.map(picture, [scene] * 2) == [expected] * 2
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.map(picture, [scene]) == [expected]
    """)


@linux_only
def test_one_thread_then_two(run):
    run("""
        def work():
            scene = scene_of(sdf.folded_fractal(), soup(50_000))
            frame = sc.render(scene, outputs=("color", "depth", "primitive_id"), width=160, height=120)
            hits = scene.cast(np.random.default_rng(1).random((20_000, 3)), (0, 0, 1))
            return [each.tobytes() for each in (frame.color, frame.depth, frame.primitive_id, hits.t)]

        before = len(os.listdir("/proc/self/task"))
        results = []
        for count in (1, 2):
            sc.set_threads(count)
            results.append(work())
            assert len(os.listdir("/proc/self/task")) - before == sc.get_threads() - 1 < count
        assert results[0] == results[1]
    """)


@linux_only
@pytest.mark.memory
def test_10_000_scenes_and_renders_leave_memory_flat(run):
    run("""
        camera = sc.Camera.look_at((1, 2, 3), (0, 0, 0), width=16, height=16)
        vertices, faces = cube().vertices, cube().faces
        from shadecast import _core
        _core.native.set_policy("always")  # so that LLVM is loaded in the warm-up, and not part-way
        for index in range(10_500):
            if index == 500:
                _core.native.compile_due()
                warm = resident_megabytes()
            sc.render(scene_of(sdf.sphere(0.5 + index / 1e5), sc.Mesh(vertices, faces), ambient=1), camera)
        assert resident_megabytes() - warm < 2, resident_megabytes() - warm
    """)


def test_exit_with_a_scene_in_a_cycle_and_a_daemon_thread_rendering(run):
    run("""
        import threading
        scene = scene_of(sdf.sphere(), cube())
        scene.itself = scene

        class SlowExit:  # so that the thread comes back from native work while the interpreter is exiting
            def __del__(self, sleep=__import__("time").sleep):
                sleep(0.5)

        sys.slow_exit = SlowExit()
        started = threading.Event()

        def forever():
            while True:
                sc.render(scene, width=64, height=64)
                started.set()

        threading.Thread(target=forever, daemon=True).start()
        started.wait()
    """)


@pytest.mark.parametrize("seed", range(3))
def test_threads_may_be_the_first_to_name_any_part(seed):
    script = f"""
        import concurrent.futures, random, sys, shadecast as sc
        assert "shadecast.scene" not in sys.modules
        sys.setswitchinterval(1e-5)
        names = random.Random({seed}).sample(sc.__all__, len(sc.__all__))
        pool = concurrent.futures.ThreadPoolExecutor(len(names))
        assert all(pool.map(lambda name: getattr(sc, name), names))
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True, timeout=120)


def test_import_leaves_the_heavy_libraries_for_later(run):
    loaded = run("print(*sys.modules)").split()
    assert not {
        "trimesh",
        "OpenImageIO",
        "PIL",
        "scipy",
        "llvmlite",
        "tqdm",
        "pytest",
        "av",
        "anywidget",
        "distributed",
    } & set(loaded)


def test_numpy_keeps_its_denormals():
    sc.render(scene_of(sdf.sphere(), cube()), width=64, height=64)
    assert (np.float32([1e-38]) / 16).view(np.int32) > 0


def test_eight_threads_share_a_scene_each_at_its_own_time():
    def picture(scene, time):
        return sc.render(scene, width=48, height=32, time=time % 5).color

    shared, alone = (scene_of(sdf.folded_fractal(), cube()) for _ in range(2))
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        pictures = list(pool.map(picture, [shared] * 80, range(80)))
    assert_array_equal(pictures, [picture(alone, time) for time in range(5)] * 16)


@linux_only
def test_the_thread_count_follows_the_affinity(run):
    run("""
        import subprocess
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        subprocess.check_call([sys.executable, "-c", "import shadecast as sc; assert sc.get_threads() == 1"])
    """)
