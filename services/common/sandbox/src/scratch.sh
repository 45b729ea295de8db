#!/bin/sh
# Removes the folder $1 once standard input closes, which the kernel sees to however the parent ends.
trap '' HUP INT QUIT TERM
read -r _
# The parent's servers are ending at the same moment, and may write a last file.
for _ in 1 2 3 4 5; do
    [ -e "$1" ] || exit 0
    sleep 1
    rm -rf -- "$1"
done
