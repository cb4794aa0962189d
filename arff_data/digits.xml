<?xml version="1.0" encoding="utf-8"?>
<!-- Written by glebridge -->
<labels xmlns="http://mulan.sourceforge.net/labels">
  <label name="zero"/>
  <label name="one"/>
  <label name="two"/>
  <label name="three"/>
  <label name="four"/>
  <label name="five"/>
  <label name="six"/>
  <label name="seven"/>
  <label name="eight"/>
  <label name="nine"/>
</labels>
<!-- Checksum 6c60345c -->
