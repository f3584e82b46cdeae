<?xml version="1.0" encoding="utf-8"?>
<AF SchemaVersion="2.0" Database="Plant">
  <UOMDatabase>
    <UOMClass>
      <Name>Strokes</Name>
      <CanonicalUOM>stroke</CanonicalUOM>
      <UOM><Name>stroke</Name><Abbreviation>st</Abbreviation></UOM>
      <UOM><Name>kilostroke</Name><Abbreviation>kst</Abbreviation><Factor>1000</Factor><RefFactor>1000</RefFactor><RefUOM>st</RefUOM></UOM>
    </UOMClass>
  </UOMDatabase>
  <AFDatabase>
    <Name>Plant</Name>
    <AFElementCategory><Name>Rotating</Name><Description>Has a shaft</Description></AFElementCategory>
    <AFElementCategory><Name>Critical</Name></AFElementCategory>
    <AFAttributeCategory><Name>Measured</Name></AFAttributeCategory>
    <AFTableCategory><Name>Lookups</Name></AFTableCategory>
    <AFEnumerationSet>
      <Name>Duty</Name>
      <AFEnumerationValue><Name>Standby</Name><Value>0</Value></AFEnumerationValue>
      <AFEnumerationValue><Name>Lead</Name><Value>5</Value></AFEnumerationValue>
    </AFEnumerationSet>
    <AFTable>
      <Name>Tag Map</Name>
      <AFTableCategoryRef>Lookups</AFTableCategoryRef>
      <Schema><xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element><xs:complexType><xs:choice><xs:element><xs:complexType><xs:sequence>
        <xs:element name="Asset_x0020_ID" type="xs:string" />
        <xs:element name="Tag" type="xs:string" />
        <xs:element name="Rating" type="xs:double" />
      </xs:sequence></xs:complexType></xs:element></xs:choice></xs:complexType></xs:element></xs:schema></Schema>
      <DataTable><Rows>
        <Row><Asset_x0020_ID>P-1</Asset_x0020_ID><Tag>SIM.0000001</Tag><Rating>7.5</Rating></Row>
        <Row><Asset_x0020_ID>P-2</Asset_x0020_ID><Tag>SIM.0000002</Tag></Row>
      </Rows></DataTable>
    </AFTable>
    <AFElementTemplate>
      <Name>Pump</Name>
      <BaseTemplate>Machine</BaseTemplate>
      <AllowElementToExtend>true</AllowElementToExtend>
      <AFAttributeTemplate>
        <Name>Flow Tag</Name><Type>String</Type><IsHidden>true</IsHidden>
        <DataReference>Table Lookup</DataReference>
        <ConfigString>SELECT Tag FROM [Tag Map] WHERE [Asset ID] = '%Element%'</ConfigString>
      </AFAttributeTemplate>
      <AFAttributeTemplate>
        <Name>Flow</Name><Type>Double</Type><DefaultUOM>m3/s</DefaultUOM>
        <AFAttributeCategoryRef>Measured</AFAttributeCategoryRef>
        <DataReference>PI Point</DataReference>
        <ConfigString>\\%Server%\%@Flow Tag%;UOM=ft3/s</ConfigString>
        <AFAttributeTemplate><Name>Limit</Name><Type>Double</Type><Value type="Double">40</Value></AFAttributeTemplate>
      </AFAttributeTemplate>
      <AFAttributeTemplate>
        <Name>Duty</Name><Type>EnumerationValue</Type><TypeQualifier>Duty</TypeQualifier><Value>Standby</Value>
      </AFAttributeTemplate>
    </AFElementTemplate>
    <AFElementTemplate>
      <Name>Machine</Name>
      <AFElementCategoryRef>Rotating</AFElementCategoryRef>
      <AFAttributeTemplate>
        <Name>Maker</Name><Type>String</Type><IsConfigurationItem>true</IsConfigurationItem><Value type="String">unknown</Value>
      </AFAttributeTemplate>
    </AFElementTemplate>
    <AFElementTemplate>
      <Name>Trip</Name>
      <InstanceType>EventFrame</InstanceType>
      <AFAttributeTemplate><Name>Cause</Name><Type>String</Type></AFAttributeTemplate>
    </AFElementTemplate>
    <AFElement>
      <Name>North</Name>
      <Description>The north station</Description>
      <AFExtendedProperty><Name>Cost centre</Name><Value type="String">4711</Value></AFExtendedProperty>
      <AFAttribute>
        <Name>Levels</Name><Type>Double[]</Type>
        <DataReference>PI Point Array</DataReference>
        <ConfigString>\\%Server%\SIM.0000003|SIM.0000004</ConfigString>
      </AFAttribute>
      <AFElement>
        <Name>P-1</Name>
        <Template>Pump</Template>
        <AFElementCategoryRef>Critical</AFElementCategoryRef>
        <AFAttribute><Name>Maker</Name><Value type="String">Müller &amp; Co</Value></AFAttribute>
        <AFAttribute><Name>Duty</Name><Value>Lead</Value></AFAttribute>
        <AFAttribute>
          <Name>Flow</Name>
          <AFAttribute><Name>Limit</Name><Value type="Double">55.5</Value></AFAttribute>
          <AFAttribute>
            <Name>Backup</Name><Type>Double</Type>
            <DataReference>PI Point</DataReference><ConfigString>\\PISRV01\SIM.0000005</ConfigString>
          </AFAttribute>
        </AFAttribute>
        <AFAttribute><Name>Wear</Name><Type>Int32</Type><DefaultUOM>kst</DefaultUOM><Value type="Int32">12</Value></AFAttribute>
      </AFElement>
      <AFElement><Name>P-2</Name><Template>Pump</Template></AFElement>
    </AFElement>
    <AFElement>
      <Name>South</Name>
      <AFElement>
        <Name>Inlet</Name>
        <AFAttribute>
          <Name>Feed</Name><Type>Double</Type>
          <DataReference>PI Point</DataReference><ConfigString>\\%Server%\SIM.0000001</ConfigString>
        </AFAttribute>
        <AFAttribute>
          <Name>Temperature</Name><Type>Double</Type>
          <DataReference>PI Point</DataReference><ConfigString>\\%Server%\%..\Element%.%Element%.%Attribute%</ConfigString>
        </AFAttribute>
      </AFElement>
      <AFElementRef ReferenceType="Weak Reference">North\P-2</AFElementRef>
    </AFElement>
    <AFEventFrame>
      <Name>Trip</Name><Template>Trip</Template>
      <StartTime>2024-03-01T08:00:00Z</StartTime><EndTime>2024-03-01T09:30:00Z</EndTime>
      <AFElementRef>North\P-1</AFElementRef>
      <AFAttribute><Name>Cause</Name><Value type="String">Overheated</Value></AFAttribute>
      <AFEventFrame><Name>Cooling</Name><StartTime>2024-03-01T08:05:00Z</StartTime><EndTime>2024-03-01T09:00:00Z</EndTime></AFEventFrame>
    </AFEventFrame>
  </AFDatabase>
</AF>
