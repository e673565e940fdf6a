#!/bin/bash
tries=$1
shift
for i in $(seq $tries); do
  out=$($@) && break
done
echo $out
