AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  newstide: buckets for artifacts and the site, CloudFront, and an AWS Batch queue on Fargate.
  Nothing in it is charged by the hour while no fit runs.

Parameters:
  Name:
    Type: String
    Default: newstide
    AllowedPattern: "[a-z][a-z0-9-]{1,30}[a-z0-9]"
    Description: Names the queue, the job definition and the image repository.
  ImageTag:
    Type: String
    Default: worker
    Description: The tag that you push the worker's image under.
  MaxVcpus:
    Type: Number
    Default: 32
    MinValue: 4
    Description: The most vCPUs that all fits together may use at once.

Resources:
  # Storage

  ArtifactBucket:
    Type: AWS::S3::Bucket
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - Id: parts-of-interrupted-uploads
            Status: Enabled
            AbortIncompleteMultipartUpload: { DaysAfterInitiation: 1 }

  ArtifactBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref ArtifactBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt ArtifactBucket.Arn, !Sub "${ArtifactBucket.Arn}/*"]
            Condition:
              Bool:
                aws:SecureTransport: "false"

  SiteBucket:
    Type: AWS::S3::Bucket
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

  SiteBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref SiteBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: cloudfront.amazonaws.com }
            Action: s3:GetObject
            Resource: !Sub "${SiteBucket.Arn}/*"
            Condition:
              StringEquals:
                aws:SourceArn: !Sub "arn:${AWS::Partition}:cloudfront::${AWS::AccountId}:distribution/${Distribution}"
          - Sid: NoVisitorReadsEarlierVersions
            Effect: Deny
            Principal: { Service: cloudfront.amazonaws.com }
            Action: s3:GetObject
            Resource: !Sub "${SiteBucket.Arn}/*.newstide/*"
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt SiteBucket.Arn, !Sub "${SiteBucket.Arn}/*"]
            Condition:
              Bool:
                aws:SecureTransport: "false"

  # The site

  OriginAccessControl:
    Type: AWS::CloudFront::OriginAccessControl
    Properties:
      OriginAccessControlConfig:
        Name: !Sub "${Name}-${AWS::Region}"
        OriginAccessControlOriginType: s3
        SigningBehavior: always
        SigningProtocol: sigv4

  # CloudFront's default page works only at the root, and a study may be under a prefix.
  FolderIndex:
    Type: AWS::CloudFront::Function
    Properties:
      Name: !Sub "${Name}-${AWS::Region}-index"
      AutoPublish: true
      FunctionConfig:
        Comment: Serve index.html for a folder
        Runtime: cloudfront-js-2.0
      FunctionCode: |
        function handler(event) {
          const request = event.request;
          const last = request.uri.split("/").pop();
          if (last === "") {
            request.uri += "index.html";
          } else if (!last.includes(".")) {
            // The page's links are relative, so the browser must see the slash.
            return { statusCode: 301, headers: { location: { value: "./" + last + "/" } } };
          }
          return request;
        }

  # AWS's own caching policy has a minimum lifetime, which would override `no-cache`.
  CachePolicy:
    Type: AWS::CloudFront::CachePolicy
    Properties:
      CachePolicyConfig:
        Name: !Sub "${Name}-${AWS::Region}"
        MinTTL: 0
        DefaultTTL: 0
        MaxTTL: 31536000
        ParametersInCacheKeyAndForwardedToOrigin:
          EnableAcceptEncodingBrotli: true
          EnableAcceptEncodingGzip: true
          CookiesConfig: { CookieBehavior: none }
          HeadersConfig: { HeaderBehavior: none }
          QueryStringsConfig: { QueryStringBehavior: none }

  Distribution:
    Type: AWS::CloudFront::Distribution
    Properties:
      DistributionConfig:
        Enabled: true
        HttpVersion: http2and3
        PriceClass: PriceClass_100
        Origins:
          - Id: site
            DomainName: !GetAtt SiteBucket.RegionalDomainName
            OriginAccessControlId: !GetAtt OriginAccessControl.Id
            S3OriginConfig: { OriginAccessIdentity: "" }
        DefaultCacheBehavior:
          TargetOriginId: site
          ViewerProtocolPolicy: redirect-to-https
          Compress: true
          CachePolicyId: !Ref CachePolicy
          FunctionAssociations:
            - EventType: viewer-request
              FunctionARN: !GetAtt FolderIndex.FunctionARN

  # The worker's network: public addresses and no way in, because a NAT gateway costs by the hour.

  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.0.0.0/24
      EnableDnsHostnames: true

  Gateway:
    Type: AWS::EC2::InternetGateway

  GatewayAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties:
      VpcId: !Ref Vpc
      InternetGatewayId: !Ref Gateway

  RouteTable:
    Type: AWS::EC2::RouteTable
    Properties:
      VpcId: !Ref Vpc

  RouteOut:
    Type: AWS::EC2::Route
    DependsOn: GatewayAttachment
    Properties:
      RouteTableId: !Ref RouteTable
      DestinationCidrBlock: 0.0.0.0/0
      GatewayId: !Ref Gateway

  SubnetA:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.0.0.0/25
      AvailabilityZone: !Select [0, !GetAZs ""]

  SubnetB:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.0.0.128/25
      AvailabilityZone: !Select [1, !GetAZs ""]

  SubnetARoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties:
      SubnetId: !Ref SubnetA
      RouteTableId: !Ref RouteTable

  SubnetBRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties:
      SubnetId: !Ref SubnetB
      RouteTableId: !Ref RouteTable

  WorkerSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTPS out, and nothing in
      VpcId: !Ref Vpc
      SecurityGroupEgress:
        - { IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0 }

  # The fit

  Repository:
    Type: AWS::ECR::Repository
    Properties:
      RepositoryName: !Ref Name
      EmptyOnDelete: true
      LifecyclePolicy:
        LifecyclePolicyText: |
          {"rules": [{
            "rulePriority": 1,
            "selection": {"tagStatus": "untagged", "countType": "sinceImagePushed",
                          "countUnit": "days", "countNumber": 7},
            "action": {"type": "expire"}
          }]}

  WorkerLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

  ComputeEnvironment:
    Type: AWS::Batch::ComputeEnvironment
    Properties:
      Type: MANAGED
      ComputeResources:
        Type: FARGATE
        MaxvCpus: !Ref MaxVcpus
        Subnets: [!Ref SubnetA, !Ref SubnetB]
        SecurityGroupIds: [!Ref WorkerSecurityGroup]

  Queue:
    Type: AWS::Batch::JobQueue
    Properties:
      JobQueueName: !Ref Name
      Priority: 1
      ComputeEnvironmentOrder:
        - { Order: 1, ComputeEnvironment: !Ref ComputeEnvironment }
      # These end a blocked job even when the machine that submitted it is gone.
      JobStateTimeLimitActions:
        - Reason: CAPACITY:INSUFFICIENT_INSTANCE_CAPACITY
          State: RUNNABLE
          MaxTimeSeconds: 3600
          Action: CANCEL
        - Reason: MISCONFIGURATION:COMPUTE_ENVIRONMENT_MAX_RESOURCE
          State: RUNNABLE
          MaxTimeSeconds: 600
          Action: CANCEL
        - Reason: MISCONFIGURATION:JOB_RESOURCE_REQUIREMENT
          State: RUNNABLE
          MaxTimeSeconds: 600
          Action: CANCEL

  # newstide sets each job's command, size and deadline. These are for a job submitted by hand.
  JobDefinition:
    Type: AWS::Batch::JobDefinition
    Properties:
      JobDefinitionName: !Ref Name
      Type: container
      PlatformCapabilities: [FARGATE]
      Timeout: { AttemptDurationSeconds: 7200 }
      RetryStrategy: { Attempts: 1 }
      ContainerProperties:
        Image: !Sub "${Repository.RepositoryUri}:${ImageTag}"
        Command: [newstide, --version]
        ResourceRequirements:
          - { Type: VCPU, Value: "4" }
          - { Type: MEMORY, Value: "8192" }
        RuntimePlatform: { CpuArchitecture: X86_64, OperatingSystemFamily: LINUX }
        EphemeralStorage: { SizeInGiB: 100 }
        NetworkConfiguration: { AssignPublicIp: ENABLED }
        # Python ignores SIGTERM as process 1, and would be paid for until SIGKILL.
        LinuxParameters: { InitProcessEnabled: true }
        JobRoleArn: !GetAtt WorkerRole.Arn
        ExecutionRoleArn: !GetAtt StartRole.Arn
        LogConfiguration:
          LogDriver: awslogs
          Options:
            awslogs-group: !Ref WorkerLogs
            awslogs-region: !Ref AWS::Region
            awslogs-stream-prefix: fit

  # Permissions

  StartRole:
    Type: AWS::IAM::Role
    Properties:
      Description: Lets Fargate pull the worker's image and write its log
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: ecs-tasks.amazonaws.com }
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
      Policies:
        - PolicyName: start
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ecr:GetAuthorizationToken
                Resource: "*"
              - Effect: Allow
                Action:
                  - ecr:BatchCheckLayerAvailability
                  - ecr:BatchGetImage
                  - ecr:GetDownloadUrlForLayer
                Resource: !GetAtt Repository.Arn
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt WorkerLogs.Arn

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      Description: Lets the worker read artifacts, and write only those that a fit makes
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: ecs-tasks.amazonaws.com }
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
      Policies:
        - PolicyName: artifacts
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt ArtifactBucket.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "${ArtifactBucket.Arn}/*"
              - Effect: Allow
                Action: ["s3:PutObject", "s3:AbortMultipartUpload"]
                Resource:
                  - !Sub "${ArtifactBucket.Arn}/*/embeddings-*"
                  - !Sub "${ArtifactBucket.Arn}/*/vectorize-*"
                  - !Sub "${ArtifactBucket.Arn}/*/fit-*"

  OperatorPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: All that the user or role which runs newstide needs
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket
            Resource: [!GetAtt ArtifactBucket.Arn, !GetAtt SiteBucket.Arn]
          - Effect: Allow
            Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
            Resource: [!Sub "${ArtifactBucket.Arn}/*", !Sub "${SiteBucket.Arn}/*"]
          - Effect: Allow
            Action: batch:SubmitJob
            Resource:
              - !Ref Queue
              - !Sub "arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-definition/${Name}"
              - !Sub "arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-definition/${Name}:*"
              - !Sub "arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job/*"
          - Sid: AJobsArnNamesNoQueue
            Effect: Allow
            Action: batch:TerminateJob
            Resource: !Sub "arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job/*"
          - Sid: TheseTakeNoResource
            Effect: Allow
            Action: ["batch:DescribeJobs", "batch:ListJobs"]
            Resource: "*"
          - Effect: Allow
            Action: logs:GetLogEvents
            Resource: !GetAtt WorkerLogs.Arn
          - Effect: Allow
            Action: servicequotas:GetServiceQuota
            Resource: !Sub "arn:${AWS::Partition}:servicequotas:${AWS::Region}:${AWS::AccountId}:fargate/L-3032A538"

Outputs:
  Artifacts:
    Description: "`artifacts` under [store]"
    Value: !Sub "s3://${ArtifactBucket}"
  PublishTo:
    Description: "`to` under [publish]"
    Value: !Sub "s3://${SiteBucket}"
  PublishUrl:
    Description: "`url` under [publish]"
    Value: !Sub "https://${Distribution.DomainName}/"
  Image:
    Description: Where to push the worker's image
    Value: !Sub "${Repository.RepositoryUri}:${ImageTag}"
  OperatorPolicy:
    Description: Attach this to the user or role that runs newstide
    Value: !Ref OperatorPolicy
