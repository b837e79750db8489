AWSTemplateFormatVersion: "2010-09-09"
Description: Fails on purpose, to show a stackmedic alert. It creates nothing and is safe to delete.

Resources:
  # Only CloudWatch Logs can tell that the group is missing, so this passes
  # CloudFormation's validation and fails the way a real deploy does.
  FilterOnMissingLogGroup:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Sub /${AWS::StackName}/missing-on-purpose
      FilterPattern: ERROR
      MetricTransformations:
        - MetricNamespace: StackmedicSmokeTest
          MetricName: Errors
          MetricValue: "1"

Outputs:
  Stackmedic:
    Description: Marks this stack as part of stackmedic, which never offers to change it.
    Value: smoke
