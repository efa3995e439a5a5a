#!/bin/sh
# Print word.txt, and exit with 4.
