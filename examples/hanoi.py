"""Solves the Tower of Hanoi with three boxes, in simulation."""

from mhc_sim.local import LocalClient
from mhc_sim.tasks.hanoi import Hanoi, moves

task = Hanoi.random(seed=1)
stacks = [list(task.boxes), [], []]

with LocalClient(scene=task.scene(), seed=1) as digit:
    for source, target in moves(len(task.boxes)):
        box, tower = stacks[source].pop(), task.towers[target]
        center = digit.body(box.name).position  # on a real robot, from your perception
        digit.pick(center, box.size, task.towers[source].yaw).wait()
        digit.place(tower.centre(box.size, stacks[target]), tower.yaw).wait()
        stacks[target].append(box)
        print(f"The {box.name} box is on tower {target}")
    print("Solved" if task.stands(digit, stacks) else "A tower is down")
