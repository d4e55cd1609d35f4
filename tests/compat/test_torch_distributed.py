"""Verdicts on torch's three kinds of distributed test, with real processes and threads on Gloo."""

import pytest

pytestmark = pytest.mark.torch


def test_multi_process_tests_on_gloo(project):
    project.write(
        "test_a.py",
        """
        import os
        import torch.distributed as dist
        from torch.testing._internal.common_distributed import MultiProcessTestCase

        class TestA(MultiProcessTestCase):
            world_size = 2

            def setUp(self):
                super().setUp()
                self._spawn_processes()

            def meet(self):
                dist.init_process_group("gloo", store=dist.FileStore(self.file_name, 2), rank=self.rank, world_size=2)
                dist.barrier()
                dist.destroy_process_group()

            def test_known(self):
                self.meet()
                if self.rank: raise NotImplementedError("no reduce")

            def test_changed(self):
                if self.rank: raise KeyError("other")  # no reduce

            def test_aborts(self):
                if self.rank: os.abort()
        """,
    )
    project.registry("- {tests: TestA, raises: NotImplementedError, match: no reduce, reason: Known.}")
    ran = project.pytest(env={"GLOO_SOCKET_IFNAME": "lo"}, expect=1)
    assert project.results() == {
        "TestA::test_known": "xfailed",
        "TestA::test_changed": "changed_failure",
        "TestA::test_aborts": "changed_failure",
    }
    assert "rank 1 died with exit code -6" in ran.stdout


def test_shared_processes_and_threads(project):
    from torch.testing._internal import common_distributed

    if not hasattr(common_distributed, "MultiProcContinuousTest"):
        pytest.skip("this torch has no MultiProcContinuousTest")
    project.write(
        "test_a.py",
        """
        import os
        import torch.distributed as dist
        from torch.testing._internal import common_distributed

        class TestShared(common_distributed.MultiProcContinuousTest):
            world_size = 2

            @classmethod
            def backend_str(cls): return "gloo"

            def test_1_fixed(self): dist.barrier()
            def test_2_known(self): raise NotImplementedError("no kernel")
            def test_3_one_rank_aborts(self):
                if self.rank: os.abort()
            def test_4_unlisted(self):
                dist.barrier()
                if self.rank: raise KeyError("a regression")
            def test_5_after_an_unlisted_failure(self): pass

        class TestThreads(common_distributed.MultiThreadedTestCase):
            world_size = 2

            def setUp(self):
                super().setUp()
                self._spawn_threads()

            def test_known(self): raise NotImplementedError("no kernel")
            def test_changed(self): raise KeyError("no kernel")
        """,
    )
    project.registry("""
        - {tests: [test_1_fixed, test_2_known, TestThreads], raises: NotImplementedError, reason: Known.}
        - {tests: test_3_one_rank_aborts, reason: Any exception.}
    """)
    ran = project.pytest(env={"GLOO_SOCKET_IFNAME": "lo"}, expect=1)
    assert project.results() == {
        "TestShared::test_1_fixed": "newly_passing",
        "TestShared::test_2_known": "xfailed",
        "TestShared::test_3_one_rank_aborts": "changed_failure",
        "TestShared::test_4_unlisted": "failed",
        "TestShared::test_5_after_an_unlisted_failure": "skipped",
        "TestThreads::test_known": "xfailed",
        "TestThreads::test_changed": "changed_failure",
    }
    assert project.results("outcome")["TestShared::test_3_one_rank_aborts"] == "crashed"
    assert "rank 1 died with exit code -6" in ran.stdout
