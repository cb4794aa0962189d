<?xml version="1.0" encoding="utf-8"?>
<!-- Written by glebridge -->
<labels xmlns="http://mulan.sourceforge.net/labels">
  <label name="y0"/>
  <label name="y1"/>
  <label name="y2"/>
</labels>
