<?xml version="1.0" encoding="utf-8"?>
<testsuites><testsuite name="pytest">
<testcase classname="t" name="a[1]"><failure message="41 != 42" type="E">assert &amp; <![CDATA[x]]></failure></testcase>
<testcase classname="t" name="a[1]"><skipped type="todo"/><system-out>running 1 test</system-out></testcase>
<testcase name="b" status="notrun"><flakyFailure/><error message="collection failure"/></testcase>
</testsuite><testsuite name="other"><testcase classname="t" name="a[1]"/></testsuite></testsuites>
