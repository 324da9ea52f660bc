"""The default count of clusters, from a random walk's spectrum and valleys in the density.

`samples` checks the rows and puts them on their principal axes. `spikes` removes the noise of many
dimensions. `diffusion` proposes partitions, whose parts are called pieces, and gives each count a
lifetime. `valleys` and `depth` measure how far the density falls between pieces. `evidence` weighs
the two and chooses, `rotations` tests for groups among a few rows, and `count` runs the
steps in order.
"""
