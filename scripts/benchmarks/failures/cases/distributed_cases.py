"""Several ranks, in processes that talk through gloo and in threads."""

import datetime
import os
import random

import torch
import torch.distributed as dist
from labels import bugs, torch_bugs
from torch.testing._internal.common_distributed import MultiProcessTestCase, MultiThreadedTestCase
from torch.testing._internal.common_utils import instantiate_parametrized_tests

SEED = int(os.environ["SEED"])


@instantiate_parametrized_tests
class TestProcesses(MultiProcessTestCase):
    world_size = 2

    def setUp(self):
        super().setUp()
        self._spawn_processes()

    @torch_bugs("rounding", "not-reduced", "dtype")
    def test_all_reduce(self, bug):
        dist.init_process_group("gloo", store=dist.FileStore(self.file_name, 2), rank=self.rank, world_size=2)
        x = torch.randn(50 + SEED, generator=torch.Generator().manual_seed(SEED))
        total = x.to({"rounding": torch.half, "dtype": torch.uint16}.get(bug, torch.float), copy=True)
        if bug != "not-reduced":
            dist.all_reduce(total)
        self.assertEqual(total.float(), x * 2)


@instantiate_parametrized_tests
class TestThreads(MultiThreadedTestCase):
    world_size = 2

    def setUp(self):
        super().setUp()
        self._spawn_threads()

    @torch_bugs("size", "check", "other-check")
    def test_one_rank(self, bug):
        if self.rank == SEED % 2:
            torch.ones(3 + SEED).view(43 if bug == "size" else 1, -1)
            self.assertTrue(bug != "check")
            self.assertTrue(self.world_size == 1)

    @torch_bugs("key", "attribute")
    def test_every_rank(self, bug):
        {}[f"shard_{self.rank}"] if bug == "key" else dist.group.WORLD.mesh


def worker(rank, bug, failing):
    if rank == failing:
        actions = {"key": lambda: {}["mesh"], "value": lambda: int("tp"), "exit": lambda: os._exit(3)}
        actions.get(bug, os.abort)()


@bugs("key", "value", "exit", "abort")
def test_spawn(bug):
    torch.multiprocessing.start_processes(worker, (bug, random.randrange(2)), nprocs=2, start_method="fork")


@bugs("wait", "in-use")
def test_store(bug):
    store = dist.TCPStore("127.0.0.1", 0, 1, True, datetime.timedelta(milliseconds=random.randint(50, 200)))
    store.get(f"rank{random.randrange(8)}") if bug == "wait" else dist.TCPStore("127.0.0.1", store.port, 1, True)


@bugs("no-group", "no-rank", "no-nccl")
def test_initialisation(bug):
    if bug == "no-nccl":
        dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
    dist.barrier() if bug == "no-group" else dist.init_process_group("gloo")
