#!/bin/sh
# Leads the process group of one program, and ends that group once standard input closes, which the
# kernel sees to however the parent ends.
#   $1     the signal that makes the program exit at once
#   stdin  the program's process id, then nothing
trap '' HUP INT QUIT TERM
read -r pid
read -r _
kill -s "$1" 0
kill -s CONT 0
tenths=0
while [ "$tenths" -lt 50 ] && kill -0 "$pid"; do
    sleep 0.1
    tenths=$((tenths + 1))
done
kill -s KILL 0
