#!/bin/sh
cat word.txt
exit 4
