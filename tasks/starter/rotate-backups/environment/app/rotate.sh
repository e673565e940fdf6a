#!/bin/bash
cd $1
ls -t db-*.tar | tail -n +$(($2 + 1)) | xargs rm -v
