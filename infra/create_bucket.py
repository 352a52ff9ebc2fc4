"""Create the bucket that is named on the command line, unless it exists."""

import sys

import boto3

if __name__ == "__main__":
    s3 = boto3.client("s3")
    if sys.argv[1] not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
        s3.create_bucket(Bucket=sys.argv[1])
